// Stands in for CUB's header of this name, with the part that the back end uses.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "tests/cuda/double/gpu.h"

namespace cub {

template <typename T>
struct DoubleBuffer {
  DoubleBuffer(T* current, T* alternate) : buffers{current, alternate} {}

  T* Current() const { return buffers[selector]; }

  std::array<T*, 2> buffers;
  int selector = 0;
};

struct DeviceRadixSort {
  // A stable sort by those bits of the keys. The results may be in either buffer, so here they
  // move.
  template <typename Key, typename Value>
  static cudaError_t SortPairs(void* temporary, size_t& bytes, DoubleBuffer<Key>& keys,
                               DoubleBuffer<Value>& values, int count, int begin_bit, int end_bit,
                               cudaStream_t stream) {
    if (temporary == nullptr) {
      bytes = 1000;
      return cudaSuccess;
    }
    aoti::fake::Demand(aoti::fake::TheGpu()->DeviceOf(temporary, bytes).has_value(),
                       "CUB needs the storage that it asked for");
    const DoubleBuffer<Key> old_keys = keys;
    const DoubleBuffer<Value> old_values = values;
    keys.selector ^= 1;
    values.selector ^= 1;
    return aoti::fake::TheGpu()->Enqueue(stream, [=] {
      std::vector<int> order(count);
      std::iota(order.begin(), order.end(), 0);
      std::ranges::stable_sort(order, {}, [&](int i) {
        return uint64_t{old_keys.Current()[i]} << (64 - end_bit) >> (64 - end_bit + begin_bit);
      });
      for (int i = 0; i < count; ++i) {
        keys.Current()[i] = old_keys.Current()[order[i]];
        values.Current()[i] = old_values.Current()[order[i]];
      }
    });
  }
};

}  // namespace cub
