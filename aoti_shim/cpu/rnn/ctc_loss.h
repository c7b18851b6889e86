#pragma once

#include <array>
#include <cstdint>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// The connectionist temporal classification loss of log_probs[steps, batch, labels]. `targets` has
// a row for each sequence, or is their concatenation.
//
// Returns each sequence's negative log-likelihood, and the forward log-probabilities
// [batch, steps, 2 * longest target + 1], which are -infinity beyond a sequence's lengths.
std::array<Tensor, 2> CtcLoss(const Tensor& log_probs, const Tensor& targets, IntSpan input_lengths,
                              IntSpan target_lengths, int64_t blank);

}  // namespace aoti::shim::cpu
