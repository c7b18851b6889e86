#pragma once

#include <cstdint>

namespace aoti::shim {

struct IndexRange {
  bool operator==(const IndexRange&) const = default;

  int64_t size() const { return end - begin; }
  // The `index`th of `parts` nearly equal parts.
  IndexRange Part(int64_t index, int64_t parts) const {
    return {begin + size() * index / parts, begin + size() * (index + 1) / parts};
  }

  int64_t begin = 0;
  int64_t end = 0;
};

}  // namespace aoti::shim
