#include "aoti_shim/cpu/sort/entries.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <numeric>

namespace aoti::shim::cpu {

void StableSort(std::vector<Entry>& entries) {
  constexpr size_t kRadixSortMinimum = 512;
  if (entries.size() < kRadixSortMinimum) {
    std::sort(entries.begin(), entries.end(), ByKeyThenIndex());
    return;
  }
  // A radix sort, which skips the bytes that all keys share.
  uint64_t varying = 0;
  for (const Entry entry : entries) varying |= static_cast<uint64_t>(entry.key ^ entries[0].key);
  std::vector<Entry> sorted(entries.size());
  for (int shift = 0; shift < 64; shift += 8) {
    if ((varying >> shift & 0xFF) == 0) continue;
    const auto digit = [shift](Entry entry) {
      return (static_cast<uint64_t>(entry.key) ^ uint64_t{1} << 63) >> shift & 0xFF;
    };
    std::array<size_t, 257> starts{};
    for (const Entry entry : entries) ++starts[digit(entry) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const Entry entry : entries) sorted[starts[digit(entry)]++] = entry;
    entries.swap(sorted);
  }
}

}  // namespace aoti::shim::cpu
