// A custom op with a CUDA kernel and a CPU one: y = cap * tanh(x / cap).
//
//   nvcc -shared -Xcompiler -fPIC -arch=native -I PREFIX/include softcap_op.cu -o libsoftcap.so

#include <aoti/op.h>
#include <cuda_runtime.h>

#include <cmath>
#include <cstdint>
#include <stdexcept>

namespace {

__global__ void SoftcapKernel(const float* x, float* y, int64_t count, float cap) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) y[i] = cap * tanhf(x[i] / cap);
}

aoti::Tensor NewResult(aoti::Context& context, const aoti::TensorView& x) {
  if (!x.is_contiguous()) throw std::invalid_argument("x must be contiguous");
  return context.EmptyLike(x);  // On the device that the op runs on.
}

aoti::Tensor SoftcapOnGpu(aoti::Context& context, aoti::TensorView x, double cap) {
  aoti::Tensor y = NewResult(context, x);
  if (x.numel() == 0) return y;
  constexpr int kThreads = 256;
  cudaLaunchConfig_t launch{};
  launch.gridDim = dim3((x.numel() + kThreads - 1) / kThreads);
  launch.blockDim = dim3(kThreads);
  launch.stream = static_cast<cudaStream_t>(context.stream());  // Enqueue, and do not wait.
  const cudaError_t status =
      cudaLaunchKernelEx(&launch, SoftcapKernel, x.data<float>(), y.mutable_data<float>(),
                         x.numel(), static_cast<float>(cap));
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
  return y;
}

aoti::Tensor SoftcapOnCpu(aoti::Context& context, aoti::TensorView x, double cap) {
  aoti::Tensor y = NewResult(context, x);
  const auto* in = x.data<float>();
  auto* out = y.mutable_data<float>();
  for (int64_t i = 0; i < x.numel(); ++i) out[i] = static_cast<float>(cap * std::tanh(in[i] / cap));
  return y;
}

}  // namespace

AOTI_PLUGIN(softcap, ops) {
  ops.Def<SoftcapOnCpu>("demo::softcap");
  ops.On(aoti::OpDevices::kCuda).Def<SoftcapOnGpu>("demo::softcap");
}
