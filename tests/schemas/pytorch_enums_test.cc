// Compares our numbers with those that the installed PyTorch uses.

#include <gtest/gtest.h>

#include <cstdint>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <string>

#include "aoti_shim/adapter/symbol_table.h"
#include "schemas/enum_lists.h"
#include "tests/support/fixtures.h"

namespace aoti::schemas {
namespace {

using Numbers = std::map<std::string, int64_t>;

#define ENTRY(Name, NAME, text, number, prefix) {prefix text, number},
#define OURS(Schema, prefix) (Numbers{AOTI_THRIFT_##Schema(ENTRY, prefix)})

Numbers Recorded(const char* table) {
  std::ifstream file(testing::FixturePath("pytorch_enums", "enums.json"));
  return nlohmann::json::parse(file).at(table).get<Numbers>();
}

// The same, with the names that PyTorch spells otherwise as enums.thrift has them.
Numbers PyTorchs(const char* table) {
  Numbers numbers;
  for (const auto& [recorded, number] : Recorded(table)) {
    std::string name = recorded;
    if (name.ends_with("_mkldnn")) name.erase(name.rfind('_'), 1);
    if (name.ends_with("contiguous_format") || name.ends_with("preserve_format")) {
      name.erase(name.rfind('_'));
    }
    numbers[name] = number;
  }
  return numbers;
}

TEST(PyTorchEnums, SerializedNumbersAreTheSame) {
  EXPECT_EQ(OURS(SerializedDType, ""), PyTorchs("dtype"));
  EXPECT_EQ(OURS(SerializedLayout, ""), PyTorchs("layout"));
  EXPECT_EQ(OURS(SerializedMemoryFormat, ""), PyTorchs("memory_format"));
}

TEST(PyTorchEnums, ArgumentTagsAreTheSame) {
  Numbers ours = OURS(ArgumentKind, "as_");
  ours.erase("as_unknown");
  EXPECT_EQ(ours, Recorded("tag"));
}

TEST(PyTorchEnums, RunTimeNumbersAreWhatItsShimReturns) {
  Numbers ours = OURS(DType, "aoti_torch_dtype_");
  ours.merge(OURS(Layout, "aoti_torch_layout_"));
  ours.merge(OURS(MemoryFormat, "aoti_torch_memory_format_"));
  ours.merge(OURS(DeviceType, "aoti_torch_device_type_"));
  EXPECT_EQ(ours, PyTorchs("shim"));
}

TEST(PyTorchEnums, OurShimReturnsTheSame) {
  const Numbers theirs = Recorded("shim");
  ASSERT_FALSE(theirs.empty());
  for (const auto& [name, number] : theirs) {
    auto* function = reinterpret_cast<int32_t (*)()>(shim::FindShimSymbol(name));
    ASSERT_NE(function, nullptr) << name;
    EXPECT_EQ(function(), number) << name;
  }
}

}  // namespace
}  // namespace aoti::schemas
