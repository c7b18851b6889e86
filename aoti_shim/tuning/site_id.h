// What makes two calls the same choice.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "aoti_shim/threads/parallel.h"
#include "aoti_shim/tuning/choice.h"

namespace aoti::shim::tuning {

struct SiteId {
  std::string op;
  std::vector<int64_t> key;
  int threads = 0;
};

// A SiteId that borrows, to look one up without allocating.
struct SiteIdView {
  SiteIdView(const SiteId& id) : op(id.op), key(id.key), threads(id.threads) {}
  // Of a call on this thread.
  explicit SiteIdView(const Site& site) : op(site.op), key(site.key), threads(MaxThreads()) {}

  SiteId Copy() const { return {std::string(op), key.ToVector(), threads}; }

  std::string_view op;
  Span<int64_t> key;
  int threads;
};

struct SiteOrder {
  using is_transparent = void;

  bool operator()(const SiteIdView& a, const SiteIdView& b) const {
    if (a.threads != b.threads) return a.threads < b.threads;
    if (a.key != b.key) return std::ranges::lexicographical_compare(a.key, b.key);
    return a.op < b.op;
  }
};

template <typename T>
using SiteMap = std::map<SiteId, T, SiteOrder>;

// The index of the candidate called `name`, or else that of the heuristic's pick.
inline size_t IndexOrDefault(const Site& site, std::string_view name) {
  for (size_t i = 0; i < site.candidates.size(); ++i) {
    if (site.candidates[i]->name == name) return i;
  }
  return 0;
}

}  // namespace aoti::shim::tuning
