// Weights in PyTorch's `_mkldnn` layout, which freezing produces.
//
// Such a weight is blocked for the processor that compiled it, and comes with a
// serialized oneDNN memory descriptor. It is made channels-last at load, so operators
// see only ordinary tensors and the package suits any processor. This needs no oneDNN.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::opaque {

class OpaqueLayout {
 public:
  // Reads the descriptor of a weight that is declared with `dtype` and `sizes`.
  // Throws kUnsupported if it is of an unknown oneDNN, or does not describe that weight.
  OpaqueLayout(std::span<const uint8_t> metadata, DType dtype, IntSpan sizes);

  // How far the blocked elements reach. The plain ones never take more.
  size_t blocked_bytes() const { return blocked_bytes_; }

  // Throws kUnsupported if that is further than a weight's bytes do.
  void CheckFits(size_t stored_bytes) const;

  // Writes the elements in channels-last order, which is row-major below rank 3. `plain` may be
  // `blocked`.
  void Unblock(const void* blocked, void* plain) const;

  // The weight whose elements Unblock wrote to `storage`, a kConstantWeight.
  Tensor View(const Storage& storage) const;

  // Both steps, into new memory.
  Tensor Import(const void* blocked) const;

 private:
  // Where the blocked elements along some logical axes lie, in row-major order.
  std::vector<int64_t> OffsetsAlong(IntSpan axes) const;

  DType dtype_;
  Dims sizes_;
  // The descriptor's axes, where the groups of a convolution have one of their own.
  Dims logical_sizes_;
  // The blocked memory as a strided tensor: each padded axis, split into its blocks.
  Dims split_sizes_;
  Dims split_strides_;
  Dims split_axes_;  // The padded axis that each is a part of.
  size_t blocked_bytes_ = 0;
};

// Whether a descriptor is in the form of oneDNN 3.14, which release 1.0 does not read.
bool HasRankFirst(std::span<const uint8_t> metadata);

// Whether `weight` came from an OpaqueLayout. Some operators' conventions depend on that.
bool WasOpaque(const Tensor& weight);

// The same elements, with the promise that they never change.
Tensor AsConstant(const Tensor& tensor);

}  // namespace aoti::shim::opaque
