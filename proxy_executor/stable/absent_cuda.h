// Lets a library that was built for CUDA run its CPU kernels on a host that has no CUDA.
//
// PyPI's wheels need the CUDA runtime just to load, as nvcc's code registers every kernel from a
// static constructor.
#pragma once

#include <string_view>

namespace aoti::proxy::stable {

// Whether a needed library is the CUDA runtime: "libcudart.so.13".
bool IsCudaRuntime(std::string_view library);

// The stand-in for one of that library's functions, or null for another name. It registers nothing,
// and answers as the CUDA runtime does on a host with no GPU.
void* FindAbsentCudaFunction(std::string_view name);

}  // namespace aoti::proxy::stable
