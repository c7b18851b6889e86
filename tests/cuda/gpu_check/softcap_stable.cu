// The op of examples/cuda_op on PyTorch's stable ABI, so that libtorch can run it too.
// Without USE_CUDA it is plain C++, and has the CPU's kernel alone.

// This keeps PyTorch's headers to its C functions, and to those of 2.11.
#define TORCH_TARGET_VERSION 0x020b000000000000

#include <torch/csrc/stable/library.h>
#include <torch/csrc/stable/ops.h>
#include <torch/csrc/stable/tensor.h>

#include <cmath>
#include <cstdint>

using torch::stable::Tensor;

STABLE_TORCH_LIBRARY(demo, m) { m.def("softcap(Tensor x, float cap) -> Tensor"); }

Tensor SoftcapOnCpu(Tensor given, double cap) {
  const Tensor x = torch::stable::contiguous(given);
  Tensor y = torch::stable::empty_like(x);
  const auto* in = static_cast<const float*>(x.data_ptr());
  auto* out = static_cast<float*>(y.data_ptr());
  for (int64_t i = 0; i < x.numel(); ++i) out[i] = static_cast<float>(cap * std::tanh(in[i] / cap));
  return y;
}

STABLE_TORCH_LIBRARY_IMPL(demo, CPU, m) { m.impl("softcap", TORCH_BOX(&SoftcapOnCpu)); }

#ifdef USE_CUDA

#include <cuda_runtime.h>

__global__ void SoftcapKernel(const float* x, float* y, int64_t count, float cap) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) y[i] = cap * tanhf(x[i] / cap);
}

Tensor SoftcapOnGpu(Tensor given, double cap) {
  const Tensor x = torch::stable::contiguous(given);
  Tensor y = torch::stable::empty_like(x);
  void* stream = nullptr;
  TORCH_ERROR_CODE_CHECK(aoti_torch_get_current_cuda_stream(x.get_device_index(), &stream));
  cudaLaunchConfig_t launch{};
  launch.gridDim = dim3(x.numel() / 256 + 1);
  launch.blockDim = dim3(256);
  launch.stream = static_cast<cudaStream_t>(stream);
  const cudaError_t status =
      cudaLaunchKernelEx(&launch, SoftcapKernel, static_cast<const float*>(x.data_ptr()),
                         static_cast<float*>(y.data_ptr()), x.numel(), static_cast<float>(cap));
  STD_TORCH_CHECK(status == cudaSuccess, cudaGetErrorString(status));
  return y;
}

STABLE_TORCH_LIBRARY_IMPL(demo, CUDA, m) { m.impl("softcap", TORCH_BOX(&SoftcapOnGpu)); }

#endif
