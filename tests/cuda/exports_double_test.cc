// The C functions that CUDA models and op libraries import, and custom ops on CUDA tensors.

#include <aoti/op.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/test_tensors.h"
#include "proxy_executor/libraries/op_library.h"
#include "proxy_executor/registry/op_call.h"
#include "proxy_executor/stable/registration.h"
#include "tests/cuda/on_double.h"
#include "tests/support/errors.h"

namespace aoti::shim::cuda {
namespace {

using ExportsTest = DoubleTest;
using testing::ErrorOf;
using testing::Mentions;

// As a model would call it. The arguments must have the very types of its parameters.
template <typename... Args>
AOTITorchError Call(const char* name, Args... args) {
  return reinterpret_cast<AOTITorchError (*)(Args...)>(FindShimSymbol(name))(args...);
}

std::string FailureOf(AOTITorchError status) {
  const std::optional<Error> error = TakePendingError();
  return status != kSuccess && error ? error->what() : "";
}

AtenTensorHandle HandleOf(Tensor& tensor) { return reinterpret_cast<AtenTensorHandle>(&tensor); }

TEST_F(ExportsTest, AStreamGuardShowsThroughEveryWayOfAsking) {
  void* const stream = NewStream(1);
  void* guard = nullptr;
  const DeviceGuard start(0);
  ASSERT_EQ(Call("aoti_torch_create_cuda_stream_guard", stream, 1, &guard), kSuccess);
  int32_t device = -1;
  void* current = nullptr;
  void* handle = nullptr;
  void* native = nullptr;
  int64_t id = 0;
  EXPECT_EQ(Call("aoti_torch_get_current_device_index", &device), kSuccess);
  EXPECT_EQ(Call("aoti_torch_get_current_cuda_stream", -1, &current), kSuccess);
  EXPECT_EQ(Call("aoti_torch_get_current_stream", 1, &handle), kSuccess);
  EXPECT_EQ(Call("torch_stream_native_handle", handle, &native), kSuccess);
  EXPECT_EQ(Call("aoti_torch_stream_id", handle, &id), kSuccess);
  EXPECT_EQ(Call("aoti_torch_delete_stream", handle), kSuccess);
  EXPECT_EQ(device, 1);
  EXPECT_EQ(current, stream);
  EXPECT_EQ(native, stream);
  EXPECT_NE(id, 0);  // The default stream's.
  EXPECT_EQ(Call("aoti_torch_delete_cuda_stream_guard", guard), kSuccess);
  EXPECT_EQ(library().CurrentDevice(), 0);
  EXPECT_EQ(library().CurrentStream(1), nullptr);
}

TEST_F(ExportsTest, DeviceGuardsHaveTwoSetsOfNames) {
  const DeviceGuard start(0);
  for (const std::string kind : {"cuda", "device"}) {
    void* guard = nullptr;
    ASSERT_EQ(Call(("aoti_torch_create_" + kind + "_guard").c_str(), 0, &guard), kSuccess);
    const std::string set_index = "aoti_torch_" + kind + "_guard_set_index";
    EXPECT_EQ(Call(set_index.c_str(), guard, 1), kSuccess);
    EXPECT_TRUE(Mentions(FailureOf(Call(set_index.c_str(), guard, 2)), {"no device cuda:2"}));
    EXPECT_EQ(library().CurrentDevice(), 1);
    EXPECT_EQ(Call(("aoti_torch_delete_" + kind + "_guard").c_str(), guard), kSuccess);
    EXPECT_EQ(library().CurrentDevice(), 0);
  }
}

TEST_F(ExportsTest, AnOpLibraryGetsStreamsMemoryAndAHandle) {
  const StreamGuard restore(nullptr, 0);
  void* stream = nullptr;
  void* memory = nullptr;
  void* handle = nullptr;
  EXPECT_EQ(Call("torch_get_cuda_stream_from_pool", true, -1, &stream), kSuccess);
  EXPECT_EQ(Call("torch_set_current_cuda_stream", stream, 0), kSuccess);
  EXPECT_EQ(Call("aoti_torch_cuda_caching_allocator_raw_alloc", uint64_t{4}, &memory), kSuccess);
  Fill(Tensor::Borrow(memory, DType::kFloat32, {}, {}, Gpu()), 1);
  EXPECT_FALSE(fake::TheGpu()->MarkNow(static_cast<cudaStream_t>(stream)).is_reached());
  EXPECT_EQ(Call("torch_cuda_stream_synchronize", stream, 0), kSuccess);
  EXPECT_TRUE(fake::TheGpu()->MarkNow(static_cast<cudaStream_t>(stream)).is_reached());
  Fill(Tensor::Borrow(memory, DType::kFloat32, {}, {}, Gpu()), 2);
  EXPECT_FALSE(fake::TheGpu()->MarkNow(static_cast<cudaStream_t>(stream)).is_reached());
  EXPECT_EQ(Call("aoti_torch_synchronize_device", 0), kSuccess);
  EXPECT_TRUE(fake::TheGpu()->MarkNow(static_cast<cudaStream_t>(stream)).is_reached());
  EXPECT_EQ(Call("aoti_torch_cuda_caching_allocator_raw_delete", memory), kSuccess);
  EXPECT_TRUE(Mentions(FailureOf(Call("torch_get_current_cuda_blas_handle", &handle)),
                       {"runs a CUDA model"}));
  library().Run({}, [&] {
    void* same = nullptr;
    EXPECT_EQ(Call("torch_get_current_cuda_blas_handle", &handle), kSuccess);
    EXPECT_EQ(Call("torch_get_current_cuda_blas_handle_v2", true, &same), kSuccess);
    EXPECT_EQ(same, handle);
  });
  EXPECT_NE(handle, nullptr);

  char* message = nullptr;
  EXPECT_EQ(Call("torch_c10_cuda_check_msg", 2, "op.cu", "f", 7U, false, &message), kSuccess);
  EXPECT_STREQ(message, "CUDA error: out of memory, at op.cu:7");
  reinterpret_cast<void (*)(char*)>(FindShimSymbol("torch_c10_cuda_free_error_msg"))(message);
}

TEST_F(ExportsTest, PinnedTensorsAreHostMemoryThatCudaKnows) {
  const int64_t size = 3;
  const int64_t stride = 1;
  AtenTensorHandle handle = nullptr;
  ASSERT_EQ(Call("aoti_torch_empty_strided_pinned", int64_t{1}, &size, &stride, 6, 0, 0, &handle),
            kSuccess);
  const OwnedHandle owner(handle);
  cudaPointerAttributes attributes{};
  cudaPointerGetAttributes(&attributes, Slot(handle).data());
  EXPECT_EQ(attributes.type, cudaMemoryTypeHost);
  EXPECT_EQ(Slot(handle).device(), Device());
}

TEST_F(ExportsTest, OperatorsOfTheHostRefuseCudaTensors) {
  Tensor tensor = ToGpu(Random({2, 2}));
  AtenTensorHandle handle = HandleOf(tensor);
  EXPECT_TRUE(Mentions(FailureOf(Call("aoti_torch_cpu_mm_out", handle, handle, handle)),
                       {"mm", "CPU alone", "cuda:0"}));
  AtenTensorHandle result = nullptr;
  EXPECT_TRUE(
      Mentions(FailureOf(Call("aoti_torch_cpu_abs", handle, &result)), {"abs", "CPU alone"}));
}

TEST_F(ExportsTest, AModelRecordsAndReplaysAGraphOfItsOwn) {
  const Tensor x = ToGpu(Iota({3}));
  const Tensor y = ToGpu(Random({3}));
  void* pool = nullptr;
  void* graph = nullptr;
  ASSERT_EQ(Call("aoti_torch_create_cuda_mem_pool", 0, &pool), kSuccess);
  ASSERT_EQ(Call("aoti_torch_create_cuda_graph", 0, int64_t{0}, &graph), kSuccess);
  EXPECT_TRUE(Mentions(FailureOf(Call("aoti_torch_cuda_graph_replay", graph)), {"not begun"}));
  {
    const StreamGuard capturing(NewStream(), 0);
    ASSERT_EQ(Call("aoti_torch_cuda_graph_capture_begin", graph, pool, 1), kSuccess);
    Copy(y, Clone(x));
    ASSERT_EQ(Call("aoti_torch_cuda_graph_capture_end", graph), kSuccess);
  }
  Fill(x, 7);
  EXPECT_EQ(Call("aoti_torch_cuda_graph_replay", graph), kSuccess);
  EXPECT_TRUE(Matches(y, VectorOf<float>({7, 7, 7})));
  EXPECT_EQ(Call("aoti_torch_delete_cuda_graph", graph), kSuccess);
  EXPECT_EQ(Call("aoti_torch_delete_cuda_mem_pool", pool), kSuccess);

  void* guard = &guard;
  EXPECT_EQ(Call("aoti_torch_create_cuda_tunableop_dynamic_dims_guard", uint8_t{1}, &guard),
            kSuccess);
  EXPECT_EQ(guard, nullptr);
  EXPECT_EQ(Call("aoti_torch_delete_cuda_tunableop_dynamic_dims_guard", guard), kSuccess);
}

TEST_F(ExportsTest, OperatorsThatOnlyMoveElementsWorkOnTheDevice) {
  Tensor tensor = ToGpu(Iota({2}));
  const std::array parts = {HandleOf(tensor), HandleOf(tensor)};
  AtenTensorHandle joined = nullptr;
  ASSERT_EQ(Call("aoti_torch_cuda_cat", parts.data(), int64_t{2}, int64_t{0}, &joined), kSuccess);
  const OwnedHandle owner(joined);
  AtenTensorHandle middle = nullptr;
  ASSERT_EQ(Call("aoti_torch_cuda_narrow", joined, int64_t{0}, int64_t{1}, int64_t{1}, &middle),
            kSuccess);
  const OwnedHandle other_owner(middle);
  EXPECT_EQ(Call("aoti_torch_cuda_fill__Scalar", middle, 9.0), kSuccess);
  EXPECT_TRUE(Matches(Slot(joined), VectorOf<float>({0, 9, 0, 1})));
  float item = 0;
  EXPECT_EQ(Call("aoti_torch_item_float32", middle, &item), kSuccess);
  EXPECT_EQ(item, 9);
}

// Calls an op of one tensor and some plain values from a CUDA model, on the current stream.
class GpuCall final : public proxy::OpCall {
 public:
  template <typename... Values>
  static Tensor Of(const proxy::OpRegistry& ops, const char* op, const Tensor& x, Values... rest) {
    const proxy::OpEnvironment environment = {&ops, Gpu()};
    GpuCall call(*ops.Find(op), environment);
    DLManagedTensorVersioned description{};
    call.Run(std::array{proxy::LendTensor(x, false, description), rest...});
    return call.result_;
  }

 private:
  using OpCall::OpCall;
  void OnNone(size_t /*result*/) override {}
  void OnInt(size_t /*result*/, int64_t /*value*/) override {}
  void OnList(size_t /*result*/, size_t /*length*/) override {}
  void OnTensor(size_t /*result*/, size_t /*element*/, Tensor tensor) override {
    result_ = std::move(tensor);
  }

  Tensor result_;
};

Tensor Softcap(const proxy::OpRegistry& ops, const Tensor& x) {
  return GpuCall::Of(ops, "demo::softcap", x, AotiValue{AOTI_VALUE_FLOAT, 0, {.real = 2}});
}

TEST_F(ExportsTest, ACFunctionForCudaIsAnOpByItsName) {
  const Tensor sums = GpuCall::Of(proxy::BuiltinOps(), "aten::cumsum", ToGpu(Iota({4})),
                                  AotiValue{AOTI_VALUE_INT, 0, {.integer = 0}}, AotiValue{});
  EXPECT_EQ(sums.device(), Gpu());
  EXPECT_TRUE(Matches(sums, VectorOf<float>({0, 1, 3, 6})));
}

TEST_F(ExportsTest, TheExamplePluginRunsWhereItsTensorIsAndOnTheCurrentStream) {
  proxy::OpRegistry ops;
  proxy::LoadOpLibrary("tests/cuda/double/libsoftcap.so", ops);
  const Tensor x = Random({3, 100});
  const Tensor on_host = Softcap(ops, x);
  EXPECT_FLOAT_EQ(Values(on_host)[7], 2 * std::tanh(Values(x)[7] / 2));
  const StreamGuard guard(NewStream(), 0);
  EXPECT_TRUE(Matches(Softcap(ops, Clone(ToGpu(x))), on_host));
}

TEST_F(ExportsTest, AnOpGetsNoTensorOfADeviceThatItWasNotDefinedFor) {
  const auto function = [](Context& context, const TensorView& x, double) {
    return context.EmptyLike(x);
  };
  proxy::OpRegistry for_cpu;
  proxy::OpRegistry for_cuda;
  for_cpu.Def("demo::softcap", function);
  for_cuda.On(OpDevices::kCuda).Def("demo::softcap", function);
  EXPECT_TRUE(
      Mentions(ErrorOf([&] { Softcap(for_cpu, ToGpu(Iota({1}))); }), {"no kernel for cuda"}));
  EXPECT_TRUE(Mentions(ErrorOf([&] { Softcap(for_cuda, Iota({1})); }), {"no kernel for cpu"}));
  EXPECT_TRUE(
      Mentions(ErrorOf([&] { for_cuda.On(OpDevices::kCpuAndCuda).Def("demo::softcap", function); }),
               {"twice"}));
  EXPECT_TRUE(Mentions(ErrorOf([&] { for_cuda.Def("demo::softcap", [](double) {}); }),
                       {"on the CPU, but"}));
}

TEST_F(ExportsTest, ACudaKernelForABuiltInOpLeavesItTheCpu) {
  proxy::OpRegistry ops;
  ops.On(OpDevices::kCuda).Def("aten::neg", [](Context& context, const TensorView& x) {
    return context.Empty(x.dtype(), {});
  });
  ASSERT_EQ(proxy::BuiltinOps().Find("aten::neg")->devices, AOTI_OP_ON_CPU);
  EXPECT_EQ(ops.Find("aten::neg")->devices, AOTI_OP_ON_CPU | AOTI_OP_ON_CUDA);
}

// Returns its argument, with the address of the stream in each element.
void StableKernel(proxy::stable::Value* stack, uint64_t /*arguments*/, uint64_t /*results*/) {
  void* stream = nullptr;
  Call("aoti_torch_get_current_cuda_stream", 0, &stream);
  Fill(Slot(reinterpret_cast<AtenTensorHandle>(stack[0])), reinterpret_cast<int64_t>(stream));
}

TEST_F(ExportsTest, AStableKernelGetsTheCurrentStream) {
  proxy::OpRegistry ops;
  proxy::stable::AddRegistrations(
      {{{.name = "demo::softcap", .schema = "softcap(Tensor x, float cap) -> Tensor"},
        {.name = "demo::softcap", .kernel = StableKernel, .dispatch_key = "CUDA"}}},
      ops);
  cudaStream_t stream = NewStream();
  const StreamGuard guard(stream, 0);
  EXPECT_EQ(Item<int64_t>(Softcap(ops, ToGpu(ScalarTensor<int64_t>(0)))),
            reinterpret_cast<int64_t>(stream));
}

}  // namespace
}  // namespace aoti::shim::cuda
