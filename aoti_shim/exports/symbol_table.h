// The table of C functions that models import from libtorch.
//
// None of them is exported to the dynamic linker, where it would collide with a
// PyTorch in the same process. PrivateLibrary binds imports from this table.
#pragma once

#include <span>
#include <string_view>

namespace aoti::shim {

struct ShimSymbol {
  const char* name;
  void* address;
};

// Every function defined with AOTI_SHIM_FUNCTION, sorted by name.
std::span<const ShimSymbol> ShimSymbols();

// Null if the shim has no such function.
void* FindShimSymbol(std::string_view name);

}  // namespace aoti::shim

// Begins the definition of a C function, and enters it in the table. Entries are
// gathered by the linker, so the target that holds one needs `alwayslink`.
//
//   AOTI_SHIM_FUNCTION(int32_t, aoti_torch_layout_strided) { return 0; }
#define AOTI_SHIM_FUNCTION(Result, name, ...)                                                  \
  extern "C" Result name(__VA_ARGS__);                                                         \
  [[gnu::used, gnu::retain,                                                                    \
    gnu::section("aoti_shim_symbols")]] static const ::aoti::shim::ShimSymbol name##_entry = { \
      #name, reinterpret_cast<void*>(&(name))};                                                \
  extern "C" Result name(__VA_ARGS__)
