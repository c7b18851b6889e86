// Shim functions that stand for no operator of PyTorch's, which the differential test cannot reach.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// A Tensor is passed as a handle to itself. Other arguments must have the C function's types.
AtenTensorHandle ToC(Tensor& tensor) { return reinterpret_cast<AtenTensorHandle>(&tensor); }
template <typename T>
T ToC(const T& value) {
  return value;
}

// Returns the error's message, or an empty string.
template <typename... Args>
std::string Call(const char* name, Args&&... args) {
  auto* function =
      reinterpret_cast<AOTITorchError (*)(decltype(ToC(args))...)>(FindShimSymbol(name));
  if (function == nullptr) return "absent";
  if (function(ToC(args)...) == kSuccess) return "";
  const std::optional<Error> error = TakePendingError();
  return error ? error->what() : "no message";
}

TEST(SymbolTableTest, SaysWhatEachFunctionDoesToItsTensors) {
  using formats::Effect;
  for (const char* name : {"cpu_sort", "cuda_sort", "cpu_add_Tensor", "clone", "item_int64",
                           "cpu__linear_pointwise"}) {
    EXPECT_EQ(EffectOf(Concat("aoti_torch_", name)), Effect::kOnlyReads) << name;
  }
  for (const char* name : {"cpu_mm_out", "cuda_addmm_out", "cpu__int_mm_out", "copy_"}) {
    EXPECT_EQ(EffectOf(Concat("aoti_torch_", name)), Effect::kWritesFirst) << name;
  }
  for (const char* name : {"cpu_reshape", "cuda_narrow", "cpu_set__source_Tensor", "zero_",
                           "cpu_mkldnn__convolution_pointwise_binary_", "absent"}) {
    EXPECT_EQ(EffectOf(Concat("aoti_torch_", name)), Effect::kUnknown) << name;
  }
}

Tensor Adopt(AtenTensorHandle handle) {
  Tensor tensor = Slot(handle);
  DeleteHandle(handle);
  return tensor;
}

std::string PutColumns(Tensor& out, Tensor& self, Tensor index, Tensor values, bool accumulate) {
  const std::array<AtenTensorHandle, 2> indices = {nullptr, ToC(index)};
  return Call("aoti_torch_index_put_out", out, self, indices.data(), uint32_t{2}, values,
              accumulate);
}

TEST(IndexPutOutTest, UpdatesInPlace) {
  Tensor cache = Iota({2, 3});
  const Tensor alias = cache;
  EXPECT_EQ(PutColumns(cache, cache, VectorOf<int64_t>({-1}), VectorOf({9.0F}), false), "");
  EXPECT_THAT(Values(alias), ElementsAre(0, 1, 9, 3, 4, 9));
  EXPECT_EQ(PutColumns(cache, cache, VectorOf({0, 0}), Iota({2, 2}), true), "");
  EXPECT_THAT(Values(alias), ElementsAre(1, 1, 9, 8, 4, 9));
}

TEST(IndexPutOutTest, LeavesSelfAloneWhenOutIsAnotherTensor) {
  Tensor self = Iota({1, 3});
  Tensor out = Zeros(DType::kFloat32, {1, 3});
  EXPECT_EQ(PutColumns(out, self, VectorOf({1}), VectorOf({9.0F}), false), "");
  EXPECT_THAT(Values(out), ElementsAre(0, 9, 2));
  EXPECT_THAT(Values(self), ElementsAre(0, 1, 2));
}

TEST(IndexPutOutTest, ReadsValuesThatOverlapSelfBeforeItWrites) {
  Tensor self = Iota({1, 3});
  EXPECT_EQ(PutColumns(self, self, VectorOf({2, 1, 0}), self, false), "");
  EXPECT_THAT(Values(self), ElementsAre(2, 1, 0));
}

TEST(IndexPutOutTest, WritesNothingIfAnyIndexIsOutOfRange) {
  Tensor cache = Iota({1, 3});
  EXPECT_THAT(PutColumns(cache, cache, VectorOf({0, 3}), VectorOf({9.0F}), false),
              HasSubstr("index_put: index 3 is out of range"));
  EXPECT_THAT(Values(cache), ElementsAre(0, 1, 2));
}

TEST(ResizeTest, KeepsTheElementsThatThereAre) {
  Tensor self = Iota({4});
  const void* data = self.data();
  const auto resize = [&](IntSpan sizes) {
    return Call("aoti_torch_cpu_resize_", self, sizes.data(), static_cast<int64_t>(sizes.size()),
                static_cast<int32_t*>(nullptr));
  };
  EXPECT_EQ(resize({1, 2}), "");
  EXPECT_EQ(self.data(), data);
  EXPECT_EQ(resize({2, 3}), "");
  EXPECT_THAT(Values(self), ElementsAre(0, 1, 2, 3, 0, 0));
  EXPECT_NE(resize({-1}), "");
}

TEST(SetSourceTest, SharesTheSourcesElements) {
  Tensor self = Iota({1});
  Tensor source = Transpose(Iota({2, 3}), 0, 1);
  EXPECT_EQ(Call("aoti_torch_cpu_set__source_Tensor", self, source), "");
  EXPECT_EQ(self.data(), source.data());
  EXPECT_EQ(self.strides(), source.strides());
  Tensor integers = VectorOf({1});
  EXPECT_THAT(Call("aoti_torch_cpu_set__source_Tensor", self, integers), HasSubstr("dtype"));
}

TEST(MmPlusMmTest, AddsTwoProducts) {
  Tensor out = Iota({1, 2});
  Tensor a = Iota({1, 2});
  Tensor b = Iota({2, 2});
  Tensor c = Iota({1, 3});
  Tensor d = Iota({3, 2});
  EXPECT_EQ(Call("aoti_torch__mm_plus_mm_out", out, a, b, c, d), "");
  EXPECT_THAT(Values(out), ElementsAre(2 + 10, 3 + 13));
}

TEST(DeprecatedTest, AddmmTakesFloatFactors) {
  Tensor out = Iota({1, 2});
  Tensor a = Iota({1, 2});
  Tensor b = Iota({2, 2});
  EXPECT_EQ(Call("aoti_torch_addmm_out", out, a, a, b, 10.0F, 2.0F), "");
  EXPECT_THAT(Values(out), ElementsAre(4, 16));
}

TEST(DeprecatedTest, ConvolutionTakesANullBias) {
  Tensor input = Iota({1, 1, 3});
  Tensor weight = Iota({1, 1, 2});
  const int64_t zero = 0;
  const int64_t one = 1;
  AtenTensorHandle out = nullptr;
  ASSERT_EQ(Call("aoti_torch_convolution", input, weight, AtenTensorHandle{}, &one, one, &zero, one,
                 &one, one, 0, &zero, one, one, &out),
            "");
  EXPECT_THAT(Values(Adopt(out)), ElementsAre(1, 2));
}

TEST(DeprecatedTest, EmbeddingBagTakesNullWeights) {
  Tensor weight = Iota({3, 2});
  Tensor indices = VectorOf({0, 2, 1});
  Tensor offsets = VectorOf({0, 2});
  AtenTensorHandle out = nullptr;
  AtenTensorHandle* unused = nullptr;
  ASSERT_EQ(Call("aoti_torch__embedding_bag", weight, indices, offsets, 0, 0, 0, AtenTensorHandle{},
                 0, -1, &out, unused, unused, unused),
            "");
  EXPECT_THAT(Values(Adopt(out)), ElementsAre(4, 6, 2, 3));
}

TEST(PinnedTest, AllocatesHostMemory) {
  const int64_t size = 3;
  const int64_t stride = 2;
  AtenTensorHandle out = nullptr;
  ASSERT_EQ(Call("aoti_torch_empty_strided_pinned", int64_t{1}, &size, &stride,
                 static_cast<int32_t>(DType::kInt64), int32_t{AOTI_DEVICE_CPU}, 0, &out),
            "");
  const Tensor tensor = Adopt(out);
  EXPECT_EQ(Concat(tensor, tensor.strides()), "int64[3][2]");
}

TEST(DebugTest, NamesTheBufferThatIsNotFinite) {
  const auto check = [](Tensor tensor) {
    return Call("aoti_torch_check_inf_and_nan", +"buf7", tensor);
  };
  EXPECT_EQ(check(Iota({3})), "");
  EXPECT_THAT(check(VectorOf({1.0, std::numeric_limits<double>::quiet_NaN()})),
              HasSubstr("buf7 (float64[2]) holds a NaN"));
  EXPECT_THAT(check(VectorOf({-std::numeric_limits<float>::infinity()})), HasSubstr("an infinity"));
}

TEST(DebugTest, PrintsValuesOrASummary) {
  const auto print = [](Tensor tensor) {
    ::testing::internal::CaptureStderr();
    reinterpret_cast<void (*)(AtenTensorHandle, const char*)>(
        FindShimSymbol("aoti_torch_print_tensor_handle"))(ToC(tensor), "x");
    return ::testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(print(VectorOf({0.5F, 1.5F})), "x: float32[2], strides [1], values [0.5, 1.5]\n");
  EXPECT_THAT(print(Iota({100})), HasSubstr("mean 49.5"));
  EXPECT_THAT(print(Tensor()), HasSubstr("undefined"));
}

// A sanitizer build finds any handle that is not freed.
TEST(ProfilingTest, GivesOutHandlesAndTakesThemBack) {
  Tensor tensor = Iota({1});
  const char* text = "text";
  std::array<void*, 4> values{};
  EXPECT_EQ(Call("aoti_torch_int64_to_ivalue", int64_t{1}, values.data()), "");
  EXPECT_EQ(Call("aoti_torch_str_to_ivalue", text, &values[1]), "");
  EXPECT_EQ(Call("aoti_torch_strlist_to_ivalue", &text, int64_t{1}, &values[2]), "");
  EXPECT_EQ(Call("aoti_torch_tensor_to_ivalue", tensor, &values[3]), "");
  void* record = nullptr;
  EXPECT_EQ(
      Call("aoti_record_function_start", text, nullptr, values.data(), values.size(), &record), "");
  EXPECT_NE(record, nullptr);
  EXPECT_EQ(Call("aoti_record_function_end", record), "");
  for (void* value : values) {
    EXPECT_NE(value, nullptr);
    EXPECT_EQ(Call("aoti_torch_delete_c10_value_object", value), "");
  }
}

TEST(AcceleratorTest, FailsAsPyTorchDoesWithoutOne) {
  void* handle = nullptr;
  int32_t index = 0;
  int64_t id = 0;
  const auto refused = HasSubstr("no accelerator");
  EXPECT_THAT(Call("aoti_torch_get_current_device_index", &index), refused);
  EXPECT_THAT(Call("aoti_torch_create_device_guard", 0, &handle), refused);
  EXPECT_THAT(Call("aoti_torch_device_guard_set_index", handle, 0), refused);
  EXPECT_EQ(Call("aoti_torch_delete_device_guard", handle), "");
  EXPECT_THAT(Call("aoti_torch_get_current_stream", 0, &handle), refused);
  EXPECT_THAT(Call("aoti_torch_stream_id", handle, &id), refused);
  EXPECT_EQ(Call("aoti_torch_delete_stream", handle), "");
}

}  // namespace
}  // namespace aoti::shim
