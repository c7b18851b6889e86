// No output replaces an input, and a fault in a file is named for what it is.

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "formats/tensors/file.h"
#include "tests/cli/aoti.h"
#include "tests/support/temp_dir.h"

namespace aoti::testing {
namespace {

class FilesTest : public ::testing::Test {
 protected:
  std::string Copy(const std::string& name) const {
    return dir_.Write(name, io::ReadFile(FixturePath("mlp", name)));
  }

  TempDir dir_;
  const std::string model_ = Copy("model.pt2");
  const std::string inputs_ = Copy("default.inputs.safetensors");
  const std::string golden_ = Copy("default.outputs.safetensors");
};

TEST_F(FilesTest, NoOutputReplacesAnInput) {
  const std::string link = dir_.Path("link.safetensors");
  std::filesystem::create_symlink(inputs_, link);
  const std::string alias = dir_.Path("alias");
  std::filesystem::create_hard_link(model_, alias);
  const std::vector<std::vector<std::string>> commands = {
      {"run", model_, "-i", inputs_, "-o", inputs_},
      {"run", model_, "-i", inputs_, "-o", link},
      {"run", model_, "-i", inputs_, "--expect", golden_, "-o", golden_},
      {"run", model_, "-i", inputs_, "--weights", golden_, "-o", golden_},
      {"run", model_, "-i", inputs_, "--record", alias},
      {"run", model_, "-i", inputs_, "--trace-file", inputs_},
      {"tune", model_, "-o", alias},
  };
  for (const std::vector<std::string>& command : commands) {
    EXPECT_TRUE(Fails(Aoti(command), 1, {"would overwrite the input"})) << command.end()[-2];
  }
  for (const std::string& path : {model_, inputs_, golden_}) {
    const std::string name = std::filesystem::path(path).filename();
    EXPECT_EQ(io::ReadFile(path), io::ReadFile(FixturePath("mlp", name)));
  }
}

TEST_F(FilesTest, APackageThatWasCutShortIsCalledTruncated) {
  const std::string whole = io::ReadFile(model_);
  for (size_t size = 1000; size < 12'000; size += 1000) {
    const std::string cut = dir_.Write("cut.pt2", whole.substr(0, size));
    EXPECT_TRUE(Fails(Aoti({"inspect", cut}), 1, {"truncated"})) << size;
  }
}

TEST_F(FilesTest, ALackOfDescriptorsIsCalledThat) {
  int failures = 0;
  for (const char* limit : {"4", "5", "6", "7", "8"}) {
    const ProcessResult result =
        RunProcess({"sh", "-c", R"(ulimit -n "$0" && exec "$@")", limit, InstalledPath("bin/aoti"),
                    "run", model_, "-i", inputs_});
    if (result.status != 1) continue;
    EXPECT_TRUE(Fails(result, 1, {"Too many open files"})) << limit;
    EXPECT_FALSE(Mentions(result.err, {"--ops"}));
    ++failures;
  }
  EXPECT_GT(failures, 0);
}

TEST_F(FilesTest, AFaultInAManifestHasAPosition) {
  const std::string manifest = dir_.Write("manifest.json", "{\n  \"symbols\": [],\n}\n");
  const ProcessResult result = Aoti({"check", model_, "--against", manifest});
  EXPECT_NE(result.status, 0);
  EXPECT_TRUE(Mentions(result.err, {"line 3, column 1"}));
}

}  // namespace
}  // namespace aoti::testing
