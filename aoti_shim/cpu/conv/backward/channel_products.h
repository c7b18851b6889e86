#pragma once

#include <cstdint>
#include <span>

namespace aoti::shim::cpu {

// `count` pairs of pixels, whose channels are adjacent. The steps are in elements.
struct PixelPairs {
  const float* a;
  const float* b;
  int64_t count = 1;
  int64_t a_step = 0;
  int64_t b_step = 0;
};

// For each channel, out = start + the sum of a * b over all the pairs. A null `start` is zero.
void SumChannelProducts(std::span<const PixelPairs> terms, int64_t channels, const float* start,
                        float* out);

}  // namespace aoti::shim::cpu
