#include "aoti_runner/cli/reports/histogram.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <functional>

namespace aoti::cli {
namespace {

// Each power of two is cut into this many buckets; smaller values are exact.
constexpr uint64_t kBucketsPerOctave = 256;

uint64_t BucketOf(uint64_t value) {
  const auto dropped_bits = static_cast<uint64_t>(std::bit_width(value / (2 * kBucketsPerOctave)));
  return (dropped_bits * kBucketsPerOctave) + (value >> dropped_bits);
}

uint64_t MiddleOf(uint64_t bucket) {
  const uint64_t dropped_bits = std::max<uint64_t>(bucket / kBucketsPerOctave, 1) - 1;
  const uint64_t width = uint64_t{1} << dropped_bits;
  return ((bucket - (dropped_bits * kBucketsPerOctave)) * width) + (width / 2);
}

}  // namespace

Histogram::Histogram() : buckets_(BucketOf(UINT64_MAX) + 1) {}

void Histogram::Add(uint64_t value) {
  ++buckets_[BucketOf(value)];
  ++count_;
}

void Histogram::Merge(const Histogram& other) {
  std::ranges::transform(buckets_, other.buckets_, buckets_.begin(), std::plus());
  count_ += other.count_;
}

uint64_t Histogram::Percentile(int percent) const {
  const int64_t rank = std::max<int64_t>(((count_ * percent) + 99) / 100, 1);
  size_t bucket = 0;
  for (int64_t seen = buckets_[0]; seen < rank;) seen += buckets_.at(++bucket);
  return MiddleOf(bucket);
}

}  // namespace aoti::cli
