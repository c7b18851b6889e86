#include "formats/source/kernel_source.h"

#include <gtest/gtest.h>

#include <string>

namespace aoti::formats {
namespace {

constexpr TeamRule kAny;
constexpr TeamRule kSafe = {.at_most = 2, .keeps_named_size = true};

std::string Region(const std::string& body, const std::string& clause = "") {
  return "{\n#pragma omp parallel" + clause + "\n{\nint tid = omp_get_thread_num();\n" + body +
         "\n}\n";
}

std::string Reduction(const std::string& count, const std::string& clause = "") {
  return Region("tmp_acc0_arr[tid] = tmp_acc0_local;\n}\nfor (int tid = 0; tid < " + count +
                    "; tid++)\n{\ntmp_acc0 += tmp_acc0_arr[tid];",
                clause) +
         "}\n";
}

std::string Pointwise(const std::string& body = "out[x] = centroid_tidy[x];") {
  return Region(body) + "}\n";
}

std::string Kernel(const std::string& name, const std::string& body) {
  return "extern \"C\"  void  " + name + "(const float* in)\n" + body;
}

// The library exports `a` at 100 and `b` at 200.
TeamRules Read(const std::string& source) { return {source, {{"b", 200, 50}, {"a", 100, 50}}}; }

TeamRule RuleOf(const std::string& body) { return Read(Kernel("a", body)).At(100); }

TEST(KernelSourceTest, AReductionLimitsItsOwnKernelAlone) {
  const TeamRules rules = Read(Kernel("a", Reduction("8")) + Kernel("b", Pointwise()));
  EXPECT_EQ(rules.At(149), TeamRule{.at_most = 8});
  EXPECT_EQ(rules.At(200), kAny);
  EXPECT_EQ(rules.At(249), kAny);
  EXPECT_EQ(RuleOf(Reduction("8", " num_threads(8)")), TeamRule{.at_most = 8});
}

TEST(KernelSourceTest, CodeInNoKernelGetsTheStrictestRule) {
  const TeamRules rules = Read(Kernel("a", Reduction("4")) + Kernel("b", Reduction("8")));
  EXPECT_EQ(rules.At(200).at_most, 8);
  for (const uint64_t address : {0, 199, 250}) EXPECT_EQ(rules.At(address).at_most, 4);
}

TEST(KernelSourceTest, AKernelThatCannotBeLocatedLimitsAll) {
  const std::string pointwise = Kernel("a", Pointwise());
  const std::string helper = "static void helper()\n" + Reduction("4");
  EXPECT_EQ(Read(pointwise + Kernel("hidden", Reduction("4"))).At(100).at_most, 4);
  EXPECT_EQ(Read(helper + pointwise).At(100).at_most, 4);
  EXPECT_EQ(Read(Kernel("b", Pointwise()) + helper + pointwise).At(100).at_most, 4);
}

TEST(KernelSourceTest, OtherKernelsSuitAnyTeam) {
  EXPECT_EQ(RuleOf(Reduction("max_threads")), TeamRule{.at_most_requested = true});
  EXPECT_EQ(RuleOf(Region("acc_arr[x1 - 16] = 0;", " num_threads(64)") + "}"), kAny);
  EXPECT_EQ(RuleOf("{\n#pragma omp parallel\n#pragma omp for schedule(static, 1)\n"
                   "for (int64_t tid = 0; tid < 4; tid++) { Work(tid); }\n}"),
            kAny);
}

TEST(KernelSourceTest, AGemmSplitByThreadIdNeedsItsWholeTeam) {
  EXPECT_EQ(
      RuleOf("{\n#pragma omp parallel num_threads(4)\nconst int tid = omp_get_thread_num();\n}"),
      (TeamRule{4, 4, true}));
}

TEST(KernelSourceTest, AttentionHasScratchForAFixedTeam) {
  const TeamRules rules = Read(Kernel("a", "{ int64_t num_thread = 6; at::get_thread_num(); }") +
                               Kernel("b", Pointwise()));
  EXPECT_EQ(rules.strictest().at_most, 6);
}

TEST(KernelSourceTest, AnUnknownUseOfTheThreadIdIsSafe) {
  EXPECT_EQ(RuleOf(Pointwise("scratch[tid * 64] = 0;")), kSafe);
  EXPECT_EQ(RuleOf(Pointwise("scratch[omp_get_thread_num()] = 0;")), kSafe);
  EXPECT_EQ(RuleOf(Reduction("kThreads")), kSafe);
}

TEST(KernelSourceTest, WithoutSourceOnlyKernelsNamedForElementwiseOpsAreUnlimited) {
  const auto rule = [](std::string_view name) { return TeamRules("", {{name, 0, 1}}).At(0); };
  EXPECT_EQ(rule("cpp_fused__to_copy_add_clamp_min_12"), TeamRule{.keeps_named_size = true});
  for (const char* name : {"cpp_fused_add_sum_0", "cpp_fused_addmm_0", "cpp_fused_0", "kernel"}) {
    EXPECT_EQ(rule(name), kSafe) << name;
  }
  EXPECT_EQ(Read("extern \"C\" void a(float*);").At(100), kSafe);
}

}  // namespace
}  // namespace aoti::formats
