// What the stable ABI gained after PyTorch 2.14, and the libraries that PyTorch's own projects
// ship.

#include <aoti/check.h>
#include <aoti/model.h>
#include <aoti/ops.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "formats/tensors/file.h"
#include "tests/support/errors.h"
#include "tests/support/every_case.h"
#include "tests/support/fixtures.h"
#include "tests/support/temp_dir.h"

namespace aoti::testing {
namespace {

void ExpectToMatchAndToCheckClean(const std::string& fixture, const Ops& ops) {
  ExpectEveryCaseMatches(fixture, {.ops = ops.get()});
  const std::string report = Check(FixturePath(fixture), {.ops = ops.get()});
  EXPECT_TRUE(Mentions(report, {R"("ok": true)"}));
  EXPECT_FALSE(Mentions(report, {"lacks"}));
  EXPECT_FALSE(Mentions(io::ReadFile("/proc/self/maps"), {"libtorch_cpu"}));
}

TEST(NewestLibraryTest, ReachesEveryOpOfTheHeadersDirectlyAndByName) {
  Ops ops;
  for (const char* library : {"libdirect.so", "libdispatched.so", "libnewest.so"}) {
    ops.LoadLibrary(FixturePath("newest_library", library));
  }
  ExpectToMatchAndToCheckClean("newest_library", ops);
}

TEST(NewestLibraryTest, OneForALaterAbiIsSaidToBeNewer) {
  const std::string path = FixturePath("future_libraries", "libtoo_new.so");
  EXPECT_TRUE(Mentions(ErrorOf([&] { Ops().LoadLibrary(path); }), {path, "9.0", "newer PyTorch"}));
}

TEST(NewestLibraryTest, CheckNamesTheOpsThatItCallsAndWeLack) {
  for (const char* library : {"liblacking_O0.so", "liblacking_O2.so"}) {
    Ops ops;
    ops.LoadLibrary(FixturePath("future_libraries", library));
    EXPECT_TRUE(Mentions(Check(FixturePath("mlp"), {.ops = ops.get()}),
                         {library, "lacks: aten::mm.of_the_future, aten::yet_to_be_invented;"}));
  }
}

TEST(TorchvisionTest, MatchesEager) {
  Ops ops;
  ops.LoadLibrary(FixturePath("torchvision_ops", "_C_stable.so"));
  ExpectToMatchAndToCheckClean("torchvision_ops", ops);
}

TEST(TorchvisionTest, MatchesEagerOnAHostWithoutCuda) {
  const TempDir folder;
  constexpr std::string_view kAbsent = "libcudart.so.99";
  std::string library = io::ReadFile(FixturePath("torchvision_ops", "_C_stable.so"));
  ASSERT_TRUE(Mentions(library, {"libcudart.so.13"}));
  for (size_t at = 0; (at = library.find("libcudart.so.13", at)) != std::string::npos;) {
    library.replace(at, kAbsent.size(), kAbsent);
  }
  Ops ops;
  ops.LoadLibrary(folder.Write("_C_stable.so", library));
  ExpectToMatchAndToCheckClean("torchvision_ops", ops);
}

TEST(TorchvisionTest, AModelThatLacksItNamesTheFile) {
  EXPECT_TRUE(Mentions(ErrorOf([] { const Model model(FixturePath("torchvision_ops")); }),
                       {"torchvision::nms", "--ops", "torchvision/_C_stable.so"}));
}

TEST(TorchaudioTest, MatchesEager) {
  Ops ops;
  ops.LoadLibrary(FixturePath("torchaudio_ops", "libtorchaudio.so"));
  ExpectToMatchAndToCheckClean("torchaudio_ops", ops);
}

TEST(TorchaudioTest, AModelThatLacksItNamesTheFile) {
  EXPECT_TRUE(Mentions(ErrorOf([] { const Model model(FixturePath("torchaudio_ops")); }),
                       {"torchaudio::forced_align", "libtorchaudio.so"}));
}

}  // namespace
}  // namespace aoti::testing
