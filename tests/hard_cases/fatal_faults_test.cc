// What the program says, and leaves behind, when a fault ends it.

#include <aoti/model.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "formats/package/compiled_model.h"
#include "formats/package/package.h"
#include "formats/tensors/file.h"
#include "tests/support/errors.h"
#include "tests/support/fixtures.h"
#include "tests/support/process.h"
#include "tests/support/subprocess.h"
#include "tests/support/temp_dir.h"

namespace aoti::testing {
namespace {

using namespace std::string_view_literals;

// Machine code for kill(getpid(), signal), and then an endless loop.
std::string KillItself(int signal) {
  return std::string("\xB8\x27\0\0\0\x0F\x05\x89\xC7\xBE"sv) + static_cast<char>(signal) +
         std::string("\0\0\0\xB8\x3E\0\0\0\x0F\x05\xEB\xFE"sv);
}

class FatalFaultTest : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    const rlimit no_core_files{};
    setrlimit(RLIMIT_CORE, &no_core_files);
  }

  // Also checks that the old output survives, and that no file is left anywhere.
  static ProcessResult RunModel(const std::string& model, const std::string& inputs) {
    const TempDir folder;
    const std::string output = folder.Write("out.npz", "old");
    ProcessResult result =
        RunProcess({InstalledPath("bin/aoti"), "run", model, "-i", inputs, "-o", output},
                   {.environment = {"TMPDIR=" + folder.path(), "HOME=" + folder.path()}});
    EXPECT_EQ(result.out, "");
    EXPECT_EQ(io::ReadFile(output), "old");
    EXPECT_EQ(folder.List(), std::vector<std::string>{"out.npz"});
    return result;
  }

  // Runs a library whose kernel starts with `code`.
  ProcessResult RunWithKernel(std::string_view code) const {
    const formats::CompiledModel model(formats::Package::Open(FixturePath("add_one")).Select());
    const uint64_t address = model.elf.FindDefinition("cpp_fused_add_0")->st_value;
    std::string library = model.files.library.ReadAll();
    library.replace(model.elf.FileOffset(address, code.size()).value(), code.size(), code);
    ProcessResult result = RunModel(scratch_.Write("model.so", library),
                                    FixturePath("add_one", "default.inputs.safetensors"));
    EXPECT_EQ(scratch_.List(), std::vector<std::string>{"model.so"});
    return result;
  }

  static ::testing::AssertionResult EndsBy(const ProcessResult& result, int signal,
                                           std::initializer_list<std::string_view> parts) {
    // A sanitizer's handlers stay in place.
    if (kSanitized && signal == SIGSEGV) {
      return Mentions(result.err, {"Sanitizer"});
    }
    if (result.status != 128 + signal) return ::testing::AssertionFailure() << result;
    return Mentions(result.err, parts);
  }

  TempDir scratch_;
};

TEST_F(FatalFaultTest, AWriteToNull) {
  EXPECT_TRUE(EndsBy(RunWithKernel("\xC6\x04\x25\0\0\0\0\0"sv), SIGSEGV,
                     {"SIGSEGV", "invalid memory access in the model's code"}));
}

TEST_F(FatalFaultTest, AStackOverflow) {
  EXPECT_TRUE(EndsBy(RunWithKernel("\xE8\xFB\xFF\xFF\xFF"), SIGSEGV, {"in the model's code"}));
}

TEST_F(FatalFaultTest, AnIllegalInstruction) {
  EXPECT_TRUE(EndsBy(RunWithKernel("\x0F\x0B"), SIGILL, {"SIGILL", "in the model's code", "CPU"}));
}

TEST_F(FatalFaultTest, AnAbort) {
  EXPECT_TRUE(EndsBy(RunWithKernel(KillItself(SIGABRT)), SIGABRT, {"SIGABRT", "aborted"}));
}

TEST_F(FatalFaultTest, AKilledRunOrAFailedLoadLeavesNothing) {
  EXPECT_EQ(RunWithKernel(KillItself(SIGKILL)).status, 128 + SIGKILL);
  const ProcessResult refused = RunModel(
      FixturePath("unsupported_ops"), FixturePath("unsupported_ops", "default.inputs.safetensors"));
  EXPECT_EQ(refused.status, 1) << refused;
}

TEST(SignalsTest, TheLibraryLeavesNoHandlers) {
  const Model model(FixturePath("integer_division"));
  model.Run(LoadCase("integer_division").inputs);
  for (const int signal : {SIGFPE, SIGSEGV, SIGBUS, SIGILL, SIGABRT}) {
    if (kSanitized && signal != SIGILL) continue;
    struct sigaction action = {};
    ASSERT_EQ(sigaction(signal, nullptr, &action), 0);
    EXPECT_EQ(action.sa_handler, SIG_DFL) << signal;
  }
}

}  // namespace
}  // namespace aoti::testing
