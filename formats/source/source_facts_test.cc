#include "formats/source/source_facts.h"

#include <gtest/gtest.h>

namespace aoti::formats {
namespace {

bool IsUnknown(Fact fact) { return fact.possibly() && !fact.certainly(); }

TEST(SourceFactsTest, KnowsNothingWithoutSource) {
  const SourceFacts facts = ReadSourceFacts({}, /*is_for_cuda=*/true);
  for (const Fact fact : {facts.checks_own_inputs, facts.uses_matrix_unit, facts.divides_integers,
                          facts.uses_host_tensors}) {
    EXPECT_TRUE(IsUnknown(fact));
  }
  EXPECT_FALSE(facts.proxy_calls || facts.kernel_binaries || facts.compile_command);
}

TEST(SourceFactsTest, KnowsNothingOfKernelsWhoseFileIsMissing) {
  const SourceFacts facts = ReadSourceFacts({"extern \"C\" void cpp_fused_div_0();"}, false);
  EXPECT_TRUE(IsUnknown(facts.divides_integers));
  EXPECT_TRUE(IsUnknown(facts.uses_matrix_unit));
  EXPECT_EQ(facts.proxy_calls, 0);
}

TEST(SourceFactsTest, RulesOutIntegerDivisionOnlyWhereNoKernelHasOne) {
  const auto divides = [](std::string_view wrapper, std::string_view kernels) {
    return ReadSourceFacts({wrapper, kernels}, false).divides_integers.possibly();
  };
  EXPECT_FALSE(divides("", "void k(const float* in) { auto tmp2 = tmp0 / tmp1; }"));
  EXPECT_FALSE(divides("", "void k(const int64_t* in) { auto tmp2 = tmp0 + tmp1; }"));
  EXPECT_TRUE(divides("", "void k(const int64_t* in) { auto tmp2 = tmp0 / tmp1; }"));
  EXPECT_TRUE(divides("aoti_torch_item_int64(x, &u0);", ""));
}

TEST(SourceFactsTest, ReadsWhatACudaModelLoads) {
  const SourceFacts facts = ReadSourceFacts(
      {"k = loadKernel(\"/a/b.cubin\", name);\n// Compile cmd\n// g++ -mavx2 x.cpp", ""}, true);
  EXPECT_EQ(facts.kernel_binaries, std::vector<std::string>{"b.cubin"});
  EXPECT_FALSE(facts.uses_host_tensors.possibly());
  EXPECT_EQ(facts.compile_command, "// g++ -mavx2 x.cpp");
}

}  // namespace
}  // namespace aoti::formats
