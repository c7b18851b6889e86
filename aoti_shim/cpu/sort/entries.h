// Elements as integer keys, so that one copy of each ordering algorithm serves every dtype.
#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

inline constexpr int64_t kNanKey = std::numeric_limits<int64_t>::max();

// Keys compare as their values do, but that all NaNs are equal and come last.
inline int64_t OrderKey(int64_t value) { return value; }

template <std::floating_point T>
int64_t OrderKey(T value) {
  if (std::isnan(value)) return kNanKey;
  using Bits = std::conditional_t<sizeof(T) == sizeof(int32_t), int32_t, int64_t>;
  const int64_t magnitude = int64_t{std::bit_cast<Bits>(std::abs(value))} << (64 - 8 * sizeof(T));
  return value < 0 ? -magnitude : magnitude;
}

// What to XOR with the keys of a tensor that was cast from `dtype` to its compute type.
constexpr int64_t KeyMask(DType dtype, bool descending) {
  return (dtype == DType::kUInt64 ? std::numeric_limits<int64_t>::min() : 0) ^
         (descending ? -1 : 0);
}

struct Entry {
  int64_t key;
  int64_t index;
};

struct ByKey {
  bool operator()(Entry a, Entry b) const { return a.key < b.key; }
};

struct ByKeyThenIndex {
  bool operator()(Entry a, Entry b) const {
    return a.key < b.key || (a.key == b.key && a.index < b.index);
  }
};

// Sorts by key, and keeps the order of ties. `entries` must be in order of index.
void StableSort(std::vector<Entry>& entries);

}  // namespace aoti::shim::cpu
