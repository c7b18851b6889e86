// Matches the results in a really compiled node file with what its source records.

#include <gtest/gtest.h>

#include <set>
#include <string>
#include <vector>

#include "base/fail.h"
#include "formats/package/compiled_model.h"
#include "schemas/op_calls.h"
#include "tests/support/fixtures.h"

namespace aoti::formats {
namespace {

// "[9, ?]"
std::string Evaluate(const std::vector<std::optional<SizeExpr>>& exprs,
                     std::span<const int64_t> symbols) {
  std::vector<std::string> values;
  values.reserve(exprs.size());
  for (const auto& expr : exprs) {
    values.push_back(expr ? Concat(expr->Evaluate(symbols).value()) : "?");
  }
  return Concat('[', Join(values), ']');
}

TEST(RecordedResults, GiveEachResultItsDTypeSizesAndStrides) {
  const CompiledModel model(Package::Open(testing::FixturePath("recorded_results")).Select());
  ASSERT_NE(model.signature(), nullptr) << model.no_signature_reason;
  const std::vector<int64_t> sizes = {7, 4};
  const std::vector<InputShape> inputs = {{DType::kFloat32, sizes}};
  std::vector<int64_t> strides(model.signature()->total_rank());
  std::vector<int64_t> symbols(model.signature()->num_symbols());
  model.signature()->Check(inputs, strides, symbols);
  ASSERT_EQ(symbols, std::vector<int64_t>{7});

  const std::vector<uint8_t> bytes =
      schemas::TranslateNodeFile(model.files.nodes.value().ReadAll());
  std::multiset<std::string> results;
  for (const schemas::fb::Node* node : *schemas::VerifyOpCalls(bytes).nodes()) {
    for (const schemas::fb::Argument* result : *node->outputs()) {
      for (const flatbuffers::String* name : *result->tensors()) {
        const BufferSpec& spec = model.source->buffers.at(name->str());
        results.insert(Concat(node->target()->str(), ' ', spec.dtype.value(),
                              Evaluate(spec.sizes, symbols), Evaluate(spec.strides, symbols)));
      }
    }
  }
  EXPECT_EQ(results, (std::multiset<std::string>{
                         "recorded::widen float32[7, 8][8, 1]",
                         "recorded::widen float32[7, 12][12, 1]",
                         "recorded::widen float32[7, 20][20, 1]",
                         "recorded::pair float32[4][1]",
                         "recorded::pair int64[7][1]",
                         "recorded::several float32[14, 4][4, 1]",
                         "recorded::several float64[7, 4][4, 1]",
                         "recorded::positive_rows float32[?, 4][4, 1]",
                     }));
}

}  // namespace
}  // namespace aoti::formats
