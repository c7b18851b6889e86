// Matrix products on raw pointers and strides.
#pragma once

#include <cstdint>
#include <type_traits>

namespace aoti::shim::cpu {

// Strides are in elements, and may be 0 in a matrix that is only read.
template <typename T>
struct Matrix {
  T& operator()(int64_t row, int64_t col) const {
    return data[row * row_stride + col * col_stride];
  }

  // The part that starts at an element. An absent matrix stays absent.
  Matrix From(int64_t row, int64_t col) const {
    return {data != nullptr ? data + row * row_stride + col * col_stride : nullptr, row_stride,
            col_stride};
  }
  Matrix Transposed() const { return {data, col_stride, row_stride}; }
  Matrix<const T> ReadOnly() const { return {data, row_stride, col_stride}; }

  T* data = nullptr;
  int64_t row_stride = 0;
  int64_t col_stride = 0;
};

// c[m, n] = alpha * a[m, k] b[k, n] + beta * addend[m, n].
//
// `addend` may be absent, or be `c` itself. Nothing else may overlap `c`.
template <typename T>
struct GemmProblem {
  // The problem that computes `rows` by `cols` elements of `c`, from (row, col).
  GemmProblem Block(int64_t row, int64_t rows, int64_t col, int64_t cols) const {
    return {rows,  cols, k, a.From(row, 0), b.From(0, col), c.From(row, col), addend.From(row, col),
            alpha, beta};
  }

  // The same elements, computed as the transpose of `c`.
  GemmProblem Transposed() const {
    return {n,     m,   k, b.Transposed(), a.Transposed(), c.Transposed(), addend.Transposed(),
            alpha, beta};
  }

  // Writes one element of `c`, given that of the bare product.
  void Finish(int64_t row, int64_t col, T sum) const {
    // Multiplying by a complex 1 would turn an infinity into NaN.
    const auto scale = [](T factor, T x) {
      return std::is_arithmetic_v<T> || factor != T{1} ? factor * x : x;
    };
    sum = scale(alpha, sum);
    c(row, col) = addend.data != nullptr ? sum + scale(beta, addend(row, col)) : sum;
  }

  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  Matrix<const T> a;
  Matrix<const T> b;
  Matrix<T> c;
  Matrix<const T> addend;
  T alpha = T{1};
  T beta = T{1};
};

}  // namespace aoti::shim::cpu
