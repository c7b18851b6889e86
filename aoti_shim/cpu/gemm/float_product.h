// A product that is computed in float32, whatever its operands are stored in.
#pragma once

#include <aoti/dtype.h>

#include <cstddef>
#include <cstdint>

#include "aoti_shim/cpu/simd/gemm_problem.h"
#include "base/function_ref.h"

namespace aoti::shim::cpu {

// A matrix of float32, bfloat16 or float16 that is only read. Strides are in elements.
struct Factor {
  static Factor Of(Matrix<const float> matrix) {
    return {matrix.data, matrix.row_stride, matrix.col_stride, DType::kFloat32};
  }

  bool IsFloat32() const { return dtype == DType::kFloat32; }
  int64_t ElementBytes() const { return IsFloat32() ? 4 : 2; }

  Factor Advanced(int64_t elements) const {
    return {static_cast<const std::byte*>(data) + elements * ElementBytes(), row_stride, col_stride,
            dtype};
  }
  Factor From(int64_t row, int64_t col) const {
    return Advanced(row * row_stride + col * col_stride);
  }
  Factor Transposed() const { return {data, col_stride, row_stride, dtype}; }

  template <typename T>
  Matrix<const T> As() const {
    return {static_cast<const T*>(data), row_stride, col_stride};
  }

  const void* data = nullptr;
  int64_t row_stride = 0;
  int64_t col_stride = 0;
  DType dtype = DType::kFloat32;
};

// Sees each element of a result once, in a block that is final and still in the cache, and may
// rewrite that block. Several threads may call it at once. It must not throw.
using BlockVisitor = FunctionRef<void(int64_t row, int64_t rows, int64_t col, int64_t cols)>;

// A BlockVisitor as seen from a part of the result, or from its transpose.
struct Epilogue {
  Epilogue From(int64_t down, int64_t across) const {
    return {visitor, row + down, col + across, transposed};
  }
  Epilogue Transposed() const { return {visitor, col, row, !transposed}; }

  void Run(int64_t rows, int64_t cols) const {
    if (visitor == nullptr) return;
    transposed ? (*visitor)(col, cols, row, rows) : (*visitor)(row, rows, col, cols);
  }

  const BlockVisitor* visitor = nullptr;
  int64_t row = 0;
  int64_t col = 0;
  bool transposed = false;
};

// A GemmProblem<float> with narrower operands and an epilogue.
struct FloatProduct {
  static FloatProduct Of(const GemmProblem<float>& p) {
    return {p.m, p.n, p.k, Factor::Of(p.a), Factor::Of(p.b), p.c, p.addend, p.alpha, p.beta};
  }

  // The `a` and `b` of the result may be read only where they are float32.
  GemmProblem<float> AsProblem() const {
    return {m, n, k, a.As<float>(), b.As<float>(), c, addend, alpha, beta};
  }

  FloatProduct Block(int64_t row, int64_t rows, int64_t col, int64_t cols) const {
    return {rows,
            cols,
            k,
            a.From(row, 0),
            b.From(0, col),
            c.From(row, col),
            addend.From(row, col),
            alpha,
            beta,
            epilogue.From(row, col)};
  }

  FloatProduct Transposed() const {
    return {n,
            m,
            k,
            b.Transposed(),
            a.Transposed(),
            c.Transposed(),
            addend.Transposed(),
            alpha,
            beta,
            epilogue.Transposed()};
  }

  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  Factor a;
  Factor b;
  Matrix<float> c;
  Matrix<const float> addend;
  float alpha = 1;
  float beta = 1;
  Epilogue epilogue;
};

}  // namespace aoti::shim::cpu
