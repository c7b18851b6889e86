// Reads the elements of a tensor whose dtype is known only at run time.
#pragma once

#include <aoti/tensor.h>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace aoti::io {

enum class NumberKind {
  kInteger,  // Also bool.
  kReal,
  kComplex,
  kPacked,  // Several numbers in one element, as in float4_e2m1fn_x2; treated as bits.
};

NumberKind KindOf(DType dtype);

// The index of the element at `position` in row-major order.
std::vector<int64_t> Unflatten(size_t position, Span<int64_t> sizes);

// With six significant digits, or as many as given.
std::string FormatNumber(double number, int digits = 6);

// A host tensor with any strides, indexed in row-major order. It may borrow the
// tensor's memory.
class Elements {
 public:
  explicit Elements(const TensorView& tensor);

  size_t size() const { return size_; }
  std::string_view Bytes(size_t i) const { return bytes_.substr(i * width_, width_); }

  // Exact, except for an integer beyond 2^53.
  std::complex<double> Value(size_t i) const { return read_(&bytes_[i * width_]); }

  // An integer exactly; anything else with `digits` significant digits.
  std::string Text(size_t i, int digits = 6) const;

  // Orders real elements, exactly.
  bool Less(size_t i, size_t j) const;

 private:
  Tensor dense_;
  std::string_view bytes_;
  size_t size_;
  size_t width_;
  std::complex<double> (*read_)(const char* element);
};

}  // namespace aoti::io
