// What a library that was linked against PyTorch expects from it, and what
// stands in for that here.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/elf/elf.h"

namespace aoti::shim {

// Whether a needed library is one of PyTorch's: "libtorch_cpu.so", "libc10.so".
bool IsTorchLibrary(std::string_view name);

// Whether a symbol is one of the C functions that libtorch exports.
bool IsTorchFunction(std::string_view name);

// The C++ symbols of libtorch that a library needs, demangled. Nothing stands in for these.
std::vector<std::string> LibtorchCppImports(const formats::ElfFile& elf);

// The stand-in for a C function of libtorch, or for an OpenMP one; otherwise null. Throws
// if the kernel library that holds it cannot be loaded.
void* ResolveTorchImport(std::string_view name);

}  // namespace aoti::shim
