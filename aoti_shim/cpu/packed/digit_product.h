// Products of floats and integer weights, on the processor's integer arithmetic.
//
// Each row of activations becomes a row of digits: integers, with a scale for each group. Where one
// row of digits would round too much, what it misses becomes another, and their products add up.
#pragma once

#include "aoti_shim/cpu/packed/kernels/finish.h"
#include "aoti_shim/cpu/packed/schedule.h"

namespace aoti::shim::cpu {

enum class Rounding : uint8_t {
  kAsTheDType,   // No more error than rounding the result to the activations' dtype makes.
  kAsTheWeight,  // About as much as rounding a weight to 8 bits makes, which is faster.
};

// x[rows, depth] has contiguous rows. The weight is int8 or int4, for digits. No size is 0.
void MultiplyByDigits(const Tensor& x, Rounding rounding, const Panels& weight,
                      const Finishing& finishing, Split split);

}  // namespace aoti::shim::cpu
