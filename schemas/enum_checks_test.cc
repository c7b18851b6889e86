// Compiles enum_checks.cc against copies of the definitions, each with one change.

#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <ostream>
#include <sstream>
#include <string>
#include <vector>

#include "tests/support/subprocess.h"
#include "tests/support/temp_dir.h"

namespace aoti::schemas {
namespace {

using testing::ProcessResult;
using testing::RunProcess;
using testing::TempDir;

constexpr const char* kThrift = "schemas/enums.thrift";
constexpr const char* kFlatBuffers = "schemas/op_calls.fbs";
constexpr const char* kTables = "schemas/enum_tables.h";
constexpr const char* kChecks = "schemas/enum_checks.cc";
constexpr const char* kCTypes = "include/aoti/c/types.h";
constexpr const char* kPlugin = "include/aoti/c/plugin.h";
constexpr const char* kDType = "include/aoti/dtype.h";
constexpr const char* kDevice = "include/aoti/device.h";

struct Change {
  const char* name = "";
  const char* file = "";
  const char* from = "";
  const char* to = "";
  const char* message = "";  // Part of what the compiler must say.
};

void PrintTo(const Change& change, std::ostream* out) { *out << change.name; }

std::string Tool(const char* variable) {
  const char* path = std::getenv(variable);
  return path != nullptr ? path : variable;
}

ProcessResult RunCompiler(const std::vector<std::string>& arguments) {
  const std::filesystem::path compiler = Tool("CC");
  std::vector<std::string> command = {compiler, "-std=c++20", "-isystem",
                                      compiler.parent_path().parent_path() / "include"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return RunProcess(command, {.environment = {"LC_ALL=C"}});
}

// The libraries' headers take most of the time, so they are compiled once.
std::string PrecompiledHeader() {
  static const TempDir kFolder;
  static const std::string kHeader = [] {
    std::string path =
        kFolder.Write("libraries.h", "#include <flatbuffers/flatbuffers.h>\n#include <complex>\n");
    EXPECT_EQ(RunCompiler({"-x", "c++-header", path}).status, 0);
    return path;
  }();
  return kHeader;
}

ProcessResult BuildWith(const Change& change) {
  const TempDir copy;
  for (const std::string file :
       {kThrift, kFlatBuffers, kTables, kChecks, kCTypes, kPlugin, kDType, kDevice}) {
    std::string text = (std::ostringstream() << std::ifstream(file).rdbuf()).str();
    if (file == change.file) {
      const std::string from = change.from;
      text.replace(text.find(from), from.size(), change.to);  // Throws if it is not there.
    }
    copy.Write(file, text);
  }
  const ProcessResult thrift = RunProcess({"schemas/enum_lists.sh", Tool("THRIFT"),
                                           copy.Path(kThrift), copy.Path("schemas/enum_lists.h")});
  EXPECT_EQ(thrift.status, 0) << thrift;
  const ProcessResult flatc = RunProcess({Tool("FLATC"), "--cpp", "--scoped-enums", "-o",
                                          copy.Path("schemas"), copy.Path(kFlatBuffers)});
  EXPECT_EQ(flatc.status, 0) << flatc;
  return RunCompiler({"-fsyntax-only", "-include", PrecompiledHeader(), "-I", copy.path(),
                      "-isystem", copy.Path("include"), "-isystem", "include", copy.Path(kChecks)});
}

TEST(EnumChecks, PassWithoutAChange) {
  const ProcessResult result = BuildWith({});
  EXPECT_EQ(result.status, 0) << result;
}

constexpr auto kChanges = std::to_array<Change>({
    {"ThriftChanged", kThrift, "BFloat16 = 15", "BFloat16 = 16",
     "AOTI_DTYPE_ BFloat16 must be 16, as in enums.thrift"},
    {"ThriftAdded", kThrift, "Jagged = 7,", "Jagged = 7, Tiled = 8,",
     "'AOTI_LAYOUT_TILED' was not declared"},
    {"ThriftDropped", kThrift, "Jagged = 7,", "", "'AOTI_LAYOUT_JAGGED' not handled"},
    {"ThriftSerializedChanged", kThrift, "Preserve = 4", "Preserve = 5",
     "kSerializedMemoryFormats must map 5 to kPreserve"},
    {"CChanged", kCTypes, "AOTI_DEVICE_META = 14", "AOTI_DEVICE_META = 8",
     "AOTI_DEVICE_ Meta must be 14"},
    {"CAdded", kCTypes, "AOTI_DTYPE_BOOL = 11,", "AOTI_DTYPE_BOOL = 11, AOTI_DTYPE_QINT8 = 12,",
     "'AOTI_DTYPE_QINT8' not handled"},
    {"CDropped", kPlugin, "AOTI_VALUE_BOOL = 4,", "", "'AOTI_VALUE_BOOL' was not declared"},
    {"CppAdded", kDevice, "kCpu = AOTI_DEVICE_CPU,", "kCpu = AOTI_DEVICE_CPU, kHip = 6,",
     "'kHip' not handled"},
    {"DLPackCodeChanged", kDType, "{kDLBfloat, 16, 1}", "{kDLFloat, 16, 1}",
     "kDTypes must give kBFloat16 its DLPackType"},
    {"DTypeNameChanged", kDType, "\"float16\"", "\"half\"", "kDTypes must call kFloat16 float16"},
    {"FlatBuffersChanged", kFlatBuffers, "kInts = 70", "kInts = 60",
     "fb::ArgumentKind Ints must be 70"},
    {"FlatBuffersAdded", kFlatBuffers, "kJagged = 7,", "kJagged = 7, kTiled = 8,",
     "'kTiled' not handled"},
    {"RowChanged", kTables, "{7, Layout::kStrided}", "{7, Layout::kJagged}",
     "kSerializedLayouts must map 7 to kStrided"},
    {"RowAdded", kTables, "{12, DType::kBool},", "{12, DType::kBool}, {14, DType::kBool},",
     "kSerializedDTypes must have one row for each SerializedDType"},
    {"RowDropped", kTables, "{\"as_bool\", fb::ArgumentKind::kBool},", "",
     "kArgumentTags must map as_bool to kBool"},
});

class OneSidedChange : public ::testing::TestWithParam<Change> {};

TEST_P(OneSidedChange, FailsTheBuildAndNamesTheValue) {
  const ProcessResult result = BuildWith(GetParam());
  EXPECT_NE(result.status, 0);
  EXPECT_NE(result.err.find(GetParam().message), std::string::npos) << result;
}

INSTANTIATE_TEST_SUITE_P(EnumChecks, OneSidedChange, ::testing::ValuesIn(kChanges),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace aoti::schemas
