// Proxy calls of a model that was compiled on GPU 0 and runs on GPU 1.
#include <aoti/op.h>

#include <array>
#include <vector>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/test_tensors.h"
#include "proxy_executor/plans/executor.h"
#include "schemas/op_calls.h"
#include "tests/cuda/on_double.h"
#include "tests/support/errors.h"

namespace aoti::shim::cuda {
namespace {

using testing::ErrorOf;
using testing::Mentions;

constexpr const char* kNodeFile = R"({"nodes": [{"name": "buf0", "node": {
  "target": "demo::make",
  "inputs": [{"name": "x", "arg": {"as_tensor": {"name": "arg0"}}},
             {"name": "device", "arg": {"as_device": {"type": "cuda", "index": 0}}}],
  "outputs": [{"as_tensor": {"name": "buf1"}}]}}]})";

class ProxyTest : public DoubleTest {
 protected:
  template <typename Function>
  static Tensor Call(Function function, bool has_host_tensors) {
    proxy::OpRegistry ops;
    ops.On(OpDevices::kCuda).Def("demo::make", function);
    const std::vector<uint8_t> calls = schemas::TranslateNodeFile(kNodeFile);
    const proxy::Executor executor(schemas::VerifyOpCalls(calls), ops, {});
    const OwnedHandle x(
        NewHandle(Tensor::Empty(DType::kFloat32, {2}, MemoryFormat::kContiguous, Gpu(1))));
    const OwnedHandle result(NewHandle());
    executor.Call({executor, {}, {&ops, Gpu(1), has_host_tensors}}, 0, {},
                  std::array{x.get(), result.get()});
    return Unwrap(result.get());
  }
};

TEST_F(ProxyTest, ADeviceArgumentNamesTheGpuThatTheModelIsOn) {
  Device seen;
  const auto make = [&](Context& context, const TensorView& x, Device device) {
    seen = device;
    return context.EmptyLike(x);
  };
  EXPECT_EQ(Call(make, false).device(), Gpu(1));
  EXPECT_EQ(seen, Gpu(1));
}

TEST_F(ProxyTest, AResultInHostMemoryNeedsAModelThatHasSome) {
  const auto make = [](const TensorView& x, Device /*device*/) {
    return aoti::Tensor::Empty(x.dtype(), x.sizes());
  };
  EXPECT_TRUE(Mentions(ErrorOf([&] { Call(make, false); }), {"demo::make", "is on cpu", "cuda:1"}));
  EXPECT_EQ(Call(make, true).device().type, DeviceType::kCpu);
}

}  // namespace
}  // namespace aoti::shim::cuda
