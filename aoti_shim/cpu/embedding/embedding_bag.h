#pragma once

#include <array>
#include <cstdint>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// PyTorch's numbering.
enum class BagMode : uint8_t { kSum = 0, kMean = 1, kMax = 2 };

// Throws for a number that is no mode.
BagMode ToBagMode(int64_t mode);

struct BagOptions {
  BagMode mode = BagMode::kSum;
  // Whether the last offset ends the last bag, rather than starting it.
  bool include_last_offset = false;
  // A row that belongs to no bag. Negative for none.
  int64_t padding_idx = -1;
  // Whether this is _embedding_bag_forward_only, which differs only in the size of bag_size.
  bool forward_only = false;
};

// Reduces bags of rows of `weight`: bag b holds those that indices[offsets[b]:offsets[b + 1]]
// names. An empty bag gives zeros. `per_sample_weights` may be undefined.
//
// Returns the result, and then PyTorch's records for the backward pass: offset2bag, bag_size and
// max_indices.
std::array<Tensor, 4> EmbeddingBag(const Tensor& weight, const Tensor& indices,
                                   const Tensor& offsets, const Tensor& per_sample_weights,
                                   const BagOptions& options);

// All the checks of EmbeddingBag that read no element.
void CheckBagArguments(const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                       const Tensor& per_sample_weights, const BagOptions& options);

}  // namespace aoti::shim::cpu
