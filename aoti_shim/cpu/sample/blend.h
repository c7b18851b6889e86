// Sparse linear maps along one axis. Resizing is such a map for each axis in turn, as is average
// pooling, and the gradient of one is its transpose.
#pragma once

#include <cstdint>
#include <vector>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Output i is the weighted sum of the taps from starts[i] up to starts[i + 1].
struct Blend {
  struct Tap {
    int64_t index;
    double weight;
  };

  int64_t outputs() const { return std::ssize(starts) - 1; }
  void EndOutput() { starts.push_back(taps.size()); }
  // The map from the outputs back to the `inputs`.
  Blend Transposed(int64_t inputs) const;

  std::vector<Tap> taps;
  std::vector<size_t> starts = {0};
};

// Maps dimension `dim` of a float32 or float64 tensor that is dense in `format`, as the result is.
Tensor BlendAxis(const Tensor& self, int64_t dim, const Blend& blend, MemoryFormat format);

}  // namespace aoti::shim::cpu
