// The ways to compute a float32 product, and which of them suits a shape.
#pragma once

#include <cstdint>

#include "aoti_shim/cpu/gemm/float_kernels.h"
#include "aoti_shim/cpu/gemm/float_product.h"
#include "aoti_shim/cpu/gemm/strip_queue.h"

namespace aoti::shim::cpu {

// A kernel of FloatKernels, with its settings. It applies to a product from WithUnitColumnStride.
struct Method {
  enum class Kernel : uint8_t { kDots, kScaledRows, kOnePanel, kBlocked };
  enum class Depth : uint8_t { kUsual, kShallow, kDeep };
  // How threads divide `c`; or, with kInner, the terms of its sums.
  enum class Split : uint8_t { kByShape, kRows, kColumns, kOneThread, kInner };

  bool operator==(const Method&) const = default;

  int64_t MaxDepth(const FloatKernels& kernels) const;
  // Whether it computes `product`, and might do so faster than the others.
  bool Suits(const FloatProduct& product, const FloatKernels& kernels) const;
  // Computes `product`, which the caller has transposed if need be, on this thread.
  void Run(const FloatProduct& product, const FloatKernels& kernels, float* workspace,
           StripQueue& queue) const;

  Kernel kernel = Kernel::kBlocked;
  // Whether the kernel is given the transposed product, so that the operands trade roles.
  bool transposed = false;
  Depth depth = Depth::kUsual;
  Split split = Split::kByShape;
};

// `product` or its transpose. Its `c` must be contiguous along its rows or its columns.
inline FloatProduct WithUnitColumnStride(const FloatProduct& product) {
  if (product.c.col_stride == 1) return product;
  FloatProduct result = product.n == 1 ? product : product.Transposed();
  // It is so already, but for a dimension of size 1, whose stride is arbitrary.
  result.c.col_stride = 1;
  return result;
}

// The heuristic. No size may be 0.
Method ChooseMethod(const FloatProduct& product, const FloatKernels& kernels);

}  // namespace aoti::shim::cpu
