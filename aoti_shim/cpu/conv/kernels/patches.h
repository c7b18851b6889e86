#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "aoti_shim/core/memory_pool.h"
#include "aoti_shim/cpu/conv/kernels/problem.h"
#include "aoti_shim/cpu/conv/kernels/shares.h"

namespace aoti::shim::cpu {

// Says where each output pixel's patch of the input lies. For the first group, the value that meets
// element k of a filter is input()[offset of the pixel + taps()[k]].
class Patches {
 public:
  // Copies the input if it needs padding. `problem` must outlive this object.
  explicit Patches(const ConvProblem& problem);

  const float* input() const { return padded_ ? padded_->data() : problem_.input; }
  const int64_t* taps() const { return taps_.data(); }

  // Writes the offset of each of `pixels`.
  void Locate(IndexRange pixels, int64_t* offsets) const;

 private:
  void ListTaps();
  void Pad();

  const ConvProblem& problem_;
  std::array<int64_t, 3> strides_;  // Of the padded input's spatial axes.
  Scratch<int64_t> taps_;
  std::optional<Scratch<float>> padded_;
};

}  // namespace aoti::shim::cpu
