// Weights of floats in fewer bits.
#pragma once

#include "aoti_shim/cpu/packed/packed_weight.h"

namespace aoti::shim::cpu {

// The packed form of a constant weight[outputs, depth], which is made only once.
//
// int8 has a scale for each output. int4 has a scale and a zero for every 64 of its weights, but a
// layer that scores a vocabulary gets int8 instead.
const PackedWeight& KeepRounded(const Tensor& weight, Precision precision);

// The same without loss, for float32 or bfloat16. The latter becomes int8 if all of it is such
// integers, which is what freezing makes of an int8 weight on a processor that has bfloat16.
const PackedWeight& KeepLossless(const Tensor& weight);

}  // namespace aoti::shim::cpu
