#include "formats/signature/signature.h"

#include <gtest/gtest.h>

#include "tests/support/errors.h"

namespace aoti::formats {
namespace {

using Sizes = std::vector<int64_t>;

DimSpec Fixed(int64_t size) { return {.min = size, .max = size, .size = SizeExpr::Constant(size)}; }

DimSpec Batch(int64_t scale = 1, int64_t offset = 0) {
  return {.min = scale + offset,
          .max = (64 * scale) + offset,
          .size = SizeExpr::From({.symbol = 0, .scale = scale, .offset = offset})};
}

DimSpec Strided(DimSpec dim, int64_t stride) {
  dim.stride = SizeExpr::Constant(stride);
  return dim;
}

Sizes Strides(const Signature& signature, const std::vector<Sizes>& sizes,
              DType dtype = DType::kFloat32) {
  std::vector<InputShape> given;
  given.reserve(sizes.size());
  for (const Sizes& one : sizes) given.push_back({.dtype = dtype, .sizes = one});
  Sizes strides(signature.total_rank());
  Sizes symbols(signature.num_symbols());
  signature.Check(given, strides, symbols);
  return strides;
}

std::string Refusal(const Signature& signature, const std::vector<Sizes>& sizes,
                    DType dtype = DType::kFloat32) {
  return testing::ErrorOf([&] { Strides(signature, sizes, dtype); });
}

Signature Pair() {
  return Signature(
      {{.name = "x", .dims = {Batch(), Fixed(3)}}, {.name = "y", .dims = {Batch(2, 1)}}});
}

TEST(SignatureTest, AcceptsTheWholeRange) {
  EXPECT_EQ(Strides(Pair(), {{1, 3}, {3}}), (Sizes{3, 1, 1}));
  EXPECT_EQ(Strides(Pair(), {{64, 3}, {129}}), (Sizes{3, 1, 1}));
  EXPECT_EQ(Pair().example_sizes(), (std::vector<Sizes>{{2, 3}, {5}}));
}

TEST(SignatureTest, ListsEveryBadInput) {
  EXPECT_EQ(Refusal(Pair(), {{0, 3}, {}}),
            "input 0 (x): expected float32[1..64, 3], got float32[0, 3]\n"
            "input 1 (y): expected float32[3..129], got float32[]");
  EXPECT_EQ(Refusal(Pair(), {{65, 3}, {5}}),
            "input 0 (x): expected float32[1..64, 3], got float32[65, 3]");
  EXPECT_EQ(Refusal(Signature({{.name = "input0"}}), {Sizes()}, DType::kInt32),
            "input 0: expected float32[], got int32[]");
  EXPECT_TRUE(Refusal(Pair(), {{2, 3}}).starts_with("expected 2 inputs, got 1\n"));
}

TEST(SignatureTest, HoldsDerivedDimensions) {
  EXPECT_EQ(Refusal(Pair(), {{4, 3}, {5}}),
            "input 1 (y): expected float32[3..129], got float32[5]; dimension 0 must be 9, "
            "because dimension 0 of input 0 (x) is 4");
  EXPECT_TRUE(Refusal(Signature({{.dims = {Batch(2, 1)}}}), {{6}})
                  .ends_with("must be 2*s0 + 1 for a whole s0"));
}

TEST(SignatureTest, InfersChannelsLastStrides) {
  const DimSpec any = {.min = 1};
  const Signature signature({{.dims = {any, Strided(Fixed(3), 1), any, Strided(any, 3)}}});
  EXPECT_EQ(Strides(signature, {{2, 3, 5, 7}}), (Sizes{105, 1, 21, 3}));
  EXPECT_TRUE(Refusal(signature, {{2, 3, kUnbounded / 2, 7}}).ends_with("too large"));
}

TEST(SignatureTest, RefusesASymbolThatNoSizeGives) {
  EXPECT_THROW(Signature({{.dims = {{.size = SizeExpr::Symbol(1)}}}}), Error);
}

}  // namespace
}  // namespace aoti::formats
