// Percentiles of any number of samples, in constant memory.
#pragma once

#include <cstdint>
#include <vector>

namespace aoti::cli {

// A list of a fast model's million timings would dominate its peak memory. The
// buckets here widen with the value, so a percentile is within 0.2% of the truth.
class Histogram {
 public:
  Histogram();

  void Add(uint64_t value);
  void Merge(const Histogram& other);

  int64_t count() const { return count_; }

  // The smallest value that at least `percent` of the samples do not exceed.
  // Needs at least one sample.
  uint64_t Percentile(int percent) const;

 private:
  std::vector<int64_t> buckets_;
  int64_t count_ = 0;
};

}  // namespace aoti::cli
