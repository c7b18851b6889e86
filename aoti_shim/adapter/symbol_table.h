// The table of C functions that models import from libtorch, with all that the rest of the runtime
// needs to know about each. An entry stands beside its function, so there is no list to edit.
//
// None of them is exported to the dynamic linker, where it would collide with a
// PyTorch in the same process. PrivateLibrary binds imports from this table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>

#include "formats/source/effect.h"

namespace aoti::shim {

// An argument of an operator's C function, in one of the types that those take.
using CArgument = std::variant<int32_t, int64_t, double, const void*>;

// Calls a C function whose type is known only at run time.
struct CSignature {
  size_t num_parameters;
  // Throws std::bad_variant_access if an argument is not of its parameter's type.
  int32_t (*call)(void* function, const CArgument* arguments);
};

// Bits that describe a function.
enum Trait : uint8_t {
  kWritesAny = 0,
  kOnlyReads = 1,  // See formats::Effect. An operator's schema implies its effect.
  kWritesFirst = 2,
  kNeedsNumerics = 4,  // It calls libaoti_numerics.so.
};

struct Description {
  constexpr Description(const char* its_schema, unsigned its_traits = 0)
      : schema(its_schema), traits(its_traits) {}

  const char* schema;  // Set for an operator that PyTorch also knows by an "aten::" name.
  unsigned traits;
};

constexpr Description NeedsNumerics(const char* schema) { return {schema, kNeedsNumerics}; }

struct ShimSymbol : Description {
  bool Has(Trait trait) const { return (traits & trait) != 0; }

  const char* name;
  void* address;
  const CSignature* signature;  // Set where the schema is.
};

// Every function defined with the macros below, sorted by name.
std::span<const ShimSymbol> ShimSymbols();

// Null if the shim has no such function.
void* FindShimSymbol(std::string_view name);

// False if the shim has no such function.
bool HasTrait(std::string_view name, Trait trait);

// A function for CUDA that says nothing itself has the effect of the CPU's function of that name.
formats::Effect EffectOf(std::string_view name);

constexpr bool NamesAnOperator(std::string_view function) {
  return function.starts_with("aoti_torch_cpu_") || function.starts_with("aoti_torch_aten_");
}

template <typename Function>
struct CSignatureOf;
template <typename... Parameters>
struct CSignatureOf<int32_t(Parameters...)> {
  template <typename T>
  static T Get(const CArgument& argument) {
    if constexpr (std::is_pointer_v<T>) {
      return static_cast<T>(const_cast<void*>(std::get<const void*>(argument)));
    } else {
      return std::get<T>(argument);
    }
  }

  static int32_t Call(void* function, const CArgument* arguments) {
    return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      return reinterpret_cast<int32_t (*)(Parameters...)>(function)(
          Get<Parameters>(arguments[kIndex])...);
    }(std::index_sequence_for<Parameters...>());
  }

  static constexpr CSignature kValue = {sizeof...(Parameters), Call};
};

}  // namespace aoti::shim

// Entries are gathered by the linker, so the target that holds one needs `alwayslink`. They state
// their alignment, since GCC would otherwise raise it and leave gaps between them.
#define AOTI_SHIM_ENTRY(name, description, signature)                                          \
  [[gnu::used, gnu::retain, gnu::aligned(alignof(::aoti::shim::ShimSymbol)),                   \
    gnu::section("aoti_shim_symbols")]] static const ::aoti::shim::ShimSymbol name##_entry = { \
      description, #name, reinterpret_cast<void*>(&(name)), signature}

// Begins the definition of a C function, and enters it in the table.
//
//   AOTI_SHIM_FUNCTION(int32_t, aoti_torch_layout_strided) { return 0; }
#define AOTI_SHIM_FUNCTION(Result, name, ...)                                          \
  static_assert(!::aoti::shim::NamesAnOperator(#name), "define it with AOTI_SHIM_OP"); \
  extern "C" Result name(__VA_ARGS__);                                                 \
  AOTI_SHIM_ENTRY(name, ::aoti::shim::Description(nullptr), nullptr);                  \
  extern "C" Result name(__VA_ARGS__)

// The same for an operator. PyTorch's schema for it also makes it a built-in op, which models reach
// through the proxy executor and op libraries through the dispatcher. A function for CUDA needs no
// schema where the CPU's function of that name has one. Wrap the schema in NeedsNumerics if the
// function calls libaoti_numerics.so.
//
//   AOTI_SHIM_OP(aoti_torch_cpu_abs, "aten::abs(Tensor self) -> Tensor", AtenTensorHandle self,
//                AtenTensorHandle* out) { ... }
#define AOTI_SHIM_OP(name, schema, ...)                                 \
  extern "C" int32_t name(__VA_ARGS__);                                 \
  AOTI_SHIM_ENTRY(name, ::aoti::shim::Description(schema),              \
                  &::aoti::shim::CSignatureOf<decltype(name)>::kValue); \
  extern "C" int32_t name(__VA_ARGS__)

// The same for a function that has traits but no schema, such as an operator that Inductor fuses.
//
//   AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_clone, AtenTensorHandle self, ...) { ... }
#define AOTI_SHIM_FUNCTION_THAT(traits, name, ...)                            \
  extern "C" int32_t name(__VA_ARGS__);                                       \
  AOTI_SHIM_ENTRY(name, ::aoti::shim::Description(nullptr, traits), nullptr); \
  extern "C" int32_t name(__VA_ARGS__)
