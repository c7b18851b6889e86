// Compares a result with its reference.
#pragma once

#include <aoti/tensor.h>

#include <cstdint>
#include <string>
#include <vector>

namespace aoti::io {

// An element passes if |actual - expected| <= atol + rtol * scale, where scale is
// the largest finite |expected| in the tensor: rounding error in a network follows
// the size of the numbers that were summed, not of each result.
struct Tolerance {
  double rtol = 0;
  double atol = 0;
};

// Admits the rounding differences of a deep network computed in `dtype`.
Tolerance DefaultTolerance(DType dtype);

struct Comparison {
  bool matches = false;
  // max |actual - expected| / scale. Infinite where the tensors cannot be
  // compared, or differ in an element that must be exact.
  double relative_error = 0;
  int64_t num_mismatches = 0;
  // The mismatch with the largest error.
  std::vector<int64_t> worst_index;
  // One line: the error of a match, or what differs.
  std::string description;
};

// Compares host tensors with any strides. Dtypes and sizes must be equal.
// Whatever the tolerance, integers must be equal, NaN matches only NaN, and an
// infinity only itself. A masking value such as finfo(float32).min is its own
// scale and no other element's.
Comparison Compare(const TensorView& actual, const TensorView& expected, Tolerance tolerance);

}  // namespace aoti::io
