// Loops over dense runs of elements. An operator supplies only such a loop, which the compiler
// turns into vector code, and one driver serves every layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include "aoti_shim/core/tensor.h"
#include "base/function_ref.h"

namespace aoti::shim::cpu {

// Computes `count` elements of spans[0] from those of the others. It may be one of them.
using SpanLoop = void (*)(void* const* spans, int64_t count);

struct SpanKernel {
  DType input;
  DType output;
  SpanLoop run;
};

// No span that a driver makes is longer.
inline constexpr int64_t kMaxSpanBytes = 4096;

// Calls `loop` on spans that cover every element once. The operands have equal sizes, and the first
// is dense. The others are copied, a span at a time, where their elements are not adjacent.
void ForEachSpan(Span<const Tensor*> operands, SpanLoop loop);

// Copies `count` elements, which are `step` bytes apart, next to each other.
void GatherElements(std::byte* to, const std::byte* from, int64_t step, int64_t count,
                    int64_t element_size);

// The kernel that applies Function, which has no state, to kArity values of type T. A result of
// type uint64_t is an int64 that wrapped.
template <typename T, size_t kArity, typename Function>
constexpr SpanKernel KernelOf() {
  return []<size_t... kInput>(std::index_sequence<kInput...>) {
    using Result = decltype(Function()((void(kInput), T())...));
    using Out = std::conditional_t<std::is_same_v<Result, uint64_t>, int64_t, Result>;
    const SpanLoop run = [](void* const* spans, int64_t count) {
      auto* const out = static_cast<Out*>(spans[0]);
      const T* const in[] = {static_cast<const T*>(spans[kInput + 1])...};
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) out[i] = static_cast<Out>(Function()(in[kInput][i]...));
    };
    return SpanKernel{kDTypeOf<T>, kDTypeOf<Out>, run};
  }(std::make_index_sequence<kArity>());
}

// The element types that a function is compiled for.
template <typename... Types>
struct On {};

template <size_t kArity, typename Function, typename... Types>
inline constexpr SpanKernel kKernelsOf[] = {KernelOf<Types, kArity, Function>()...};

template <size_t kArity, typename Function, typename... Types>
Span<SpanKernel> KernelsOf(On<Types...> /*types*/, Function /*function*/) {
  return {kKernelsOf<kArity, Function, Types...>, sizeof...(Types)};
}

// The one for `dtype`, or else for its compute type.
const SpanKernel& ChooseKernel(Span<SpanKernel> kernels, DType dtype);

}  // namespace aoti::shim::cpu
