#include "aoti_shim/onednn/client.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <string>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/kernel_library.h"

namespace aoti::shim::onednn {
namespace {

Tensor Image(IntSpan sizes) { return Zeros(DType::kFloat32, sizes, MemoryFormat::kChannelsLast); }

Tensor AsConstant(const Tensor& tensor) {
  return {Storage(tensor.data(), tensor.storage().nbytes(), {}, StorageKind::kConstantWeight),
          tensor.dtype(), tensor.sizes(), tensor.strides()};
}

TEST(OneDnnClientTest, RefusesAnotherInterfaceVersion) {
  const auto entry = reinterpret_cast<decltype(&aoti_onednn_library)>(
      FindKernelSymbol("libaoti_onednn.so", "aoti_onednn_library"));
  ASSERT_NE(entry, nullptr);
  EXPECT_EQ(entry(kInterfaceVersion + 1), nullptr);
  EXPECT_EQ(entry(kInterfaceVersion), &LoadLibrary());
}

TEST(OneDnnClientTest, OrdinaryLayersGetNoReferenceCode) {
  for (const int64_t groups : {1, 2, 32}) {
    const std::string description = DescribeConvolution(
        Image({1, 32, 14, 14}), Image({1, 32, 14, 14}), Image({32, 32 / groups, 3, 3}), {},
        {{1, 1}, {1, 1}, {1, 1}, {0, 0}, groups});
    EXPECT_EQ(description.find("ref"), std::string::npos) << description;
  }
}

TEST(OneDnnClientTest, MultipliesByPlainAndPackedWeights) {
  std::array<float, 6> input = {1, 2, 3, 4, 5, 6};
  std::array<float, 2> bias = {100, 200};
  const Tensor weight = Tensor::EmptyStrided(DType::kFloat32, {3, 2}, {1, 3});
  std::ranges::copy(std::array<float, 6>{1, 0, -1, 2, 2, 2}, weight.data<float>());
  for (const Tensor& form : {weight, AsConstant(weight)}) {
    std::array<float, 4> output{};
    Matmul(Tensor::Borrow(output.data(), DType::kFloat32, {2, 2}, {2, 1}),
           Tensor::Borrow(input.data(), DType::kFloat32, {2, 3}, {3, 1}), form,
           Tensor::Borrow(bias.data(), DType::kFloat32, {2}, {1}));
    EXPECT_EQ(output, (std::array<float, 4>{98, 212, 98, 230}));
  }
}

// Breaks the promise that a constant never changes, to see which copy is read.
TEST(OneDnnClientTest, PacksAConstantOnce) {
  const Tensor values = Image({64, 16, 3, 3});
  const Tensor weight = AsConstant(values);
  const Tensor input = Image({1, 16, 12, 12});
  const Tensor output = Image({1, 64, 10, 10});
  Fill(input, 1.0F);
  for (const float value : {1.0F, 2.0F}) {
    Fill(values, value);
    Convolve(output, input, weight, {}, {{1, 1}, {0, 0}, {1, 1}, {0, 0}});
    EXPECT_EQ(std::count(output.data<float>(), output.data<float>() + output.numel(), 144.0F),
              output.numel());
  }
}

}  // namespace
}  // namespace aoti::shim::onednn
