#include "proxy_executor/stable/absent_cuda.h"

namespace aoti::proxy::stable {
namespace {

// A caller's arguments are in registers, or are its own to pop, so these can ignore them.

int NoDevice() {
  constexpr int kCudaErrorNoDevice = 100;
  return kCudaErrorNoDevice;
}

const char* DescribeNoDevice() { return "the CUDA runtime is not installed"; }

void* RegisterNothing() { return nullptr; }

}  // namespace

bool IsCudaRuntime(std::string_view library) { return library.starts_with("libcudart.so"); }

void* FindAbsentCudaFunction(std::string_view name) {
  if (name == "cudaGetErrorString" || name == "cudaGetErrorName") {
    return reinterpret_cast<void*>(&DescribeNoDevice);
  }
  if (name.starts_with("__cudaRegister") || name.starts_with("__cudaUnregister")) {
    return reinterpret_cast<void*>(&RegisterNothing);
  }
  const bool is_cudas = name.starts_with("cuda") || name.starts_with("__cuda");
  return is_cudas ? reinterpret_cast<void*>(&NoDevice) : nullptr;
}

}  // namespace aoti::proxy::stable
