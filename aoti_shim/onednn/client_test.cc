#include "aoti_shim/onednn/client.h"

#include <gtest/gtest.h>

#include <algorithm>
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

// Breaks the promise that a constant never changes, to see which copy is read.
TEST(OneDnnClientTest, PacksAConstantOnceForAllShapes) {
  const Tensor values = Image({64, 16, 3, 3});
  const Tensor weight = AsConstant(values);
  Fill(values, 1.0F);
  for (const int64_t size : {30, 30, 12, 5}) {
    const Tensor input = Image({1, 16, size, size});
    const Tensor output = Image({1, 64, size - 2, size - 2});
    Fill(input, 1.0F);
    Convolve(output, input, weight, {}, {{1, 1}, {0, 0}, {1, 1}, {0, 0}});
    EXPECT_EQ(std::count(output.data<float>(), output.data<float>() + output.numel(), 144.0F),
              output.numel());
    Zero(values);
  }
}

}  // namespace
}  // namespace aoti::shim::onednn
