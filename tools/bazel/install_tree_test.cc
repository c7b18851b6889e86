#include <string>

#include "tools/dev/shell_test_base.h"

namespace aoti::testing {
namespace {

// Works on a copy of the tree, at a path that the build never saw.
class InstallTreeTest : public ShellTest {
 protected:
  void SetUp() override { ASSERT_TRUE(Run(R"(cp -RL "$AOTI_PREFIX" "$DIR/moved")")) << output_; }

  // Builds and runs a program with one of the system's compilers, and the documented link line.
  void BuildAndRun(const std::string& compiler, const std::string& source) {
    if (!Run("type -P " + compiler)) GTEST_SKIP() << "needs the system's " << compiler;
    EXPECT_TRUE(Run("cd \"$DIR\"; " + compiler + " " + source + R"( -o host -Wall -Wextra -Werror \
        -I moved/include -L moved/lib -laoti -Wl,-rpath,"$DIR/moved/lib"
      ./host
      ldd host | grep -F 'libaoti++.so.6 =>')"))
        << output_;
    EXPECT_TRUE(Printed("=> " + dir_ + "/moved/lib/"));
  }
};

TEST_F(InstallTreeTest, NeedsNothingOutsideItselfButTheCLibrary) {
  ASSERT_TRUE(Run(R"(
    cd "$DIR/moved"
    rm -f lib/aoti/libaoti_cuda.so  # It needs NVIDIA's.
    bin/aoti --help >/dev/null
    ldd bin/aoti $(find lib -type f -name "*.so*") >"$DIR/needed"
    grep -q 'libaoti.so.1 =>' "$DIR/needed"
    grep '=>' "$DIR/needed" | grep -vF '/moved/' |
      grep -vE '\b(libc|libdl|libm|libmvec|libpthread|librt)\.so' || true)"))
      << output_;
  EXPECT_EQ(output_, "");
}

TEST_F(InstallTreeTest, NamesNoPathOfTheBuildEnvironment) {
  Run(R"(cd "$DIR/moved"; grep -la /envs/build- -r bin lib/libaoti.so.1 lib/aoti/libaoti_* lib/aoti/python lib/triton)");
  EXPECT_EQ(output_, "");
}

TEST_F(InstallTreeTest, ServesAC11Program) {
  Write("host.c", R"(
    #include <aoti/c/model.h>
    int main(void) {
      AotiModel* model = NULL;
      AotiError* error = aoti_model_load("absent.pt2", NULL, &model);
      const int failed = error != NULL;
      aoti_error_release(error);
      return !failed;
    })");
  BuildAndRun("gcc", "-std=c11 host.c");
}

TEST_F(InstallTreeTest, ServesACxx17Program) {
  Write("host.cc", R"(
    #include <aoti/model.h>
    int main() {
      try {
        aoti::Model model("absent.pt2");
      } catch (const aoti::Error& error) {
        return std::string(error.what()).find("absent.pt2") == std::string::npos;
      }
      return 1;
    })");
  BuildAndRun("g++", "-std=c++17 host.cc");
}

}  // namespace
}  // namespace aoti::testing
