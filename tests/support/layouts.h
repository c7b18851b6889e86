// The same values in memory of another shape.
#pragma once

#include <aoti/tensor.h>

#include <cstdint>
#include <vector>

namespace aoti::testing {

// A contiguous float32 tensor of three dimensions, stored with its axes in reverse order.
class Reversed {
 public:
  explicit Reversed(const Tensor& tensor) : sizes_(tensor.sizes().begin(), tensor.sizes().end()) {
    for (int64_t k = 0; k < sizes_.at(2); ++k) {
      for (int64_t j = 0; j < sizes_[1]; ++j) {
        for (int64_t i = 0; i < sizes_[0]; ++i) values_.push_back(tensor.at<float>({i, j, k}));
      }
    }
  }

  Tensor tensor() {
    return Tensor::Borrow(values_.data(), sizes_, {1, sizes_[0], sizes_[0] * sizes_[1]});
  }

 private:
  std::vector<int64_t> sizes_;
  std::vector<float> values_;
};

}  // namespace aoti::testing
