// The channels-last layout at any rank, where MemoryFormat names it only for ranks 4 and 5.
#pragma once

#include <cstddef>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Dense strides in which the axis `channels` moves fastest, and the others keep their order.
inline Dims ChannelsLastStrides(IntSpan sizes, size_t channels = 1) {
  if (channels >= sizes.size()) return DenseStrides(sizes);
  Dims others = sizes;
  others.erase(channels);
  Dims strides = DenseStrides(others);
  for (int64_t& stride : strides) stride *= sizes[channels];
  strides.insert(channels, 1);
  return strides;
}

inline bool IsChannelsLast(const Tensor& tensor) {
  return AreEquivalentStrides(tensor.sizes(), tensor.strides(),
                              ChannelsLastStrides(tensor.sizes()));
}

}  // namespace aoti::shim::cpu
