// What a library that was linked against PyTorch expects from it, and what
// stands in for that here.
#pragma once

#include <string_view>

namespace aoti::shim {

// Whether a needed library is one of PyTorch's: "libtorch_cpu.so", "libc10.so".
bool IsTorchLibrary(std::string_view name);

// Whether a symbol is one of the C functions that libtorch exports.
bool IsTorchFunction(std::string_view name);

// The stand-in for such a function, or for an OpenMP one; otherwise null. Throws
// if the kernel library that holds it cannot be loaded.
void* ResolveTorchImport(std::string_view name);

}  // namespace aoti::shim
