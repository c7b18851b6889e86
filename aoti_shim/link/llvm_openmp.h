// Runs the parallel regions of a model that clang compiled, on the same teams as any other's.
//
// clang calls LLVM's OpenMP runtime, whose threads GNU's knows nothing of. So that library is left
// out, and the few functions that generated kernels call are supplied here.
#pragma once

#include <string_view>
#include <vector>

namespace aoti::shim {

// Whether a needed library is that runtime, or Intel's build of it.
bool IsLlvmOpenMp(std::string_view library);

// Whether an import is one of the functions that clang's code for OpenMP calls.
inline bool IsLlvmOpenMpFunction(std::string_view name) { return name.starts_with("__kmpc_"); }

// Null for one that is not supplied.
void* FindLlvmOpenMpFunction(std::string_view name);
std::vector<std::string_view> LlvmOpenMpFunctions();

}  // namespace aoti::shim
