#include "formats/source/weight_uses.h"

#include <gtest/gtest.h>

#include <string>

namespace aoti::formats {
namespace {

const std::string kProduct = "CHECK(aoti_torch_cpu_mm_out(buf1, buf0, w));\n";

WeightUses UsesIn(const std::string& code) {
  return FindWeightUses("[[maybe_unused]] auto& w = constants_->at(3);\n" + code);
}

TEST(WeightUsesTest, FindsTheViewThatAProductTakes) {
  const WeightUse use = UsesIn(R"(
    static constexpr int64_t int_array_0[] = {64L, 10L};
    static constexpr int64_t int_array_1[] = {1L, 64L};
    // Topologically Sorted Source Nodes: [w]
    CHECK(aoti_torch_cpu_addmm_out(buf1, b, buf0, wrap_with_raii_handle_if_needed(reinterpret_tensor_wrapper(w, 2, int_array_0, int_array_1, 640L)), 1L, 1L));
    CHECK(aoti_torch_cpu__linear_pointwise(f(buf1, 2), w, nullptr, "none", &buf2));)")
                            .at(3);
  EXPECT_TRUE(use.is_only_multiplied && !use.is_filter);
  EXPECT_EQ(use.linear, (std::vector<LinearUse>{{{{{64, 10}, {1, 64}, 640}}, false}, {{}, true}}));
}

TEST(WeightUsesTest, AKernelThatReadsAWeightKeepsItsOriginal) {
  const WeightUse use = UsesIn(kProduct + "cpp_fused_0((const float*)(w.data_ptr()));").at(3);
  EXPECT_FALSE(use.is_only_multiplied);
  EXPECT_TRUE(use.is_operand);
}

TEST(WeightUsesTest, AnyOtherMentionCountsAgainstBothClaims) {
  for (const char* line :
       {"cpp_fused_0((const float*)(x.data_ptr()), (float*)(w.data_ptr()));", "auto alias = w;",
        "aoti_torch_cpu_mm_out(buf1, w, w);", "aoti_torch_cpu_mm_out(w, buf0, buf1);",
        "aoti_torch_cpu_bmm_out(buf1, buf0, w);", "aoti_torch_cpu_mm_out(buf1, buf0, f(w));",
        "aoti_torch_clone(w, &output_handles[0]);", "aoti_torch_cpu_mm_out(buf1, buf0,\nw);"}) {
    const WeightUse use = UsesIn(kProduct + line).at(3);
    EXPECT_FALSE(use.is_only_multiplied) << line;
  }
}

TEST(WeightUsesTest, KnowsNothingIfConstantsAreReachedAnotherWay) {
  for (const char* line : {"f(constants_->at(3));", "auto& other = constants_->at(3);",
                           "auto& w = constants_->at(4);"}) {
    EXPECT_TRUE(UsesIn(kProduct + line).empty()) << line;
  }
}

}  // namespace
}  // namespace aoti::formats
