// A newer PyTorch may write a statement that the reader of bounds does not know.

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "formats/bounds/size_rules.h"
#include "formats/package/package.h"
#include "tests/support/fixtures.h"

namespace aoti::formats {
namespace {

// The sizes up to 9 that the rules refuse, once `statement` is put before the model's return.
std::vector<int64_t> RefusedSizes(const std::string& statement, bool is_partial) {
  const ModelFiles files = Package::Open(testing::FixturePath("two_columns")).Select();
  std::string wrapper = files.source.value().ReadAll();
  const std::string kernels = files.kernel_source.value().ReadAll();
  WrapperSource source = ParseWrapperSource(wrapper).source.value();
  wrapper.insert(wrapper.find("output_handles[0] =", wrapper.find("::run_impl(")), statement);
  const bounds::SizeRules rules = bounds::ReadSizeRules({wrapper, kernels}, nullptr, source);
  EXPECT_EQ(rules.is_partial, is_partial);
  std::vector<int64_t> refused;
  for (int64_t size = 1; size <= 9; ++size) {
    const Signature::Sample sample =
        source.signature.SampleAt(std::vector(source.signature.num_symbols(), size));
    if (rules.before_run.FindBreach({sample.Shapes(), sample.strides})) refused.push_back(size);
  }
  return refused;
}

TEST(PartlyReadTest, KeepsWhatWasProvedBeforeAnUnknownStatement) {
  const std::vector<int64_t> refused = RefusedSizes("", /*is_partial=*/false);
  ASSERT_FALSE(refused.empty());
  EXPECT_EQ(RefusedSizes("switch (*buf0.data_ptr()) { default: break; }\n", true), refused);
}

}  // namespace
}  // namespace aoti::formats
