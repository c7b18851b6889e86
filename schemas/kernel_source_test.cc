#include "schemas/kernel_source.h"

#include <gtest/gtest.h>

namespace aoti::schemas {
namespace {

std::string Reduction(const std::string& count, const std::string& clause = "") {
  return "extern \"C\"  void  cpp_fused_sum_0(const float* in)\n#pragma omp parallel" + clause +
         "\nint tid = omp_get_thread_num();\ntmp_acc0_arr[tid] = tmp_acc0_local;\n"
         "for (int tid = 0; tid < " +
         count + "; tid++)\n";
}

TEST(KernelSourceTest, AReductionLimitsTheDefaultTeam) {
  EXPECT_EQ(MaxTeamSize(Reduction("8") + Reduction("2")), 2);
  EXPECT_EQ(MinTeamSize(Reduction("8")), std::nullopt);
  EXPECT_EQ(FindTeamAssumptions(Reduction("8")).at(0).kernel, "cpp_fused_sum_0");
}

TEST(KernelSourceTest, OtherKernelsSuitAnyTeam) {
  EXPECT_EQ(MaxTeamSize(Reduction("max_threads")), std::nullopt);
  EXPECT_EQ(MaxTeamSize(Reduction("8", " num_threads(8)")), std::nullopt);
  EXPECT_EQ(MaxTeamSize("extern \"C\" void k()\n#pragma omp parallel\n"
                        "int tid = omp_get_thread_num();\nacc_arr[x1 - 16] = 0;"),
            std::nullopt);
}

TEST(KernelSourceTest, AGemmSplitByThreadIdNeedsItsWholeTeam) {
  const std::string gemm =
      "extern \"C\"\nvoid gemm()\n#pragma omp parallel num_threads(4)\n"
      "const int tid = omp_get_thread_num();";
  EXPECT_EQ(MinTeamSize(gemm), 4);
  EXPECT_EQ(MaxTeamSize(gemm), std::nullopt);
}

}  // namespace
}  // namespace aoti::schemas
