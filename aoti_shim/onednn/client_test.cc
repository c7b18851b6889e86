#include "aoti_shim/onednn/client.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/kernel_library.h"
#include "aoti_shim/onednn/opaque_layout.h"

namespace aoti::shim::onednn {
namespace {

Tensor Image(IntSpan sizes) { return Zeros(DType::kFloat32, sizes, MemoryFormat::kChannelsLast); }

TEST(OneDnnClientTest, RefusesAnotherInterfaceVersion) {
  const auto entry = reinterpret_cast<decltype(&aoti_onednn_library)>(
      FindKernelSymbol("libaoti_onednn.so", "aoti_onednn_library"));
  ASSERT_NE(entry, nullptr);
  EXPECT_EQ(entry(kInterfaceVersion + 1), nullptr);
  EXPECT_EQ(entry(kInterfaceVersion), &LoadLibrary());
}

TEST(OneDnnClientTest, OrdinaryLayersGetNoReferenceCode) {
  for (const int64_t groups : {1, 2, 32}) {
    const Tensor image = Image({1, 32, 14, 14});
    const Tensor weight = Image({32, 32 / groups, 3, 3});
    const Operand pixels = {DType::kFloat32, image.sizes(), image.strides()};
    const auto kernel = LoadLibrary().Convolution(
        {pixels, {DType::kFloat32, weight.sizes(), weight.strides()}, {}, pixels},
        {{1, 1}, {1, 1}, {1, 1}, {0, 0}, groups});
    const std::string description(kernel->description());
    EXPECT_EQ(description.find("ref"), std::string::npos) << description;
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
