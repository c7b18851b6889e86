#pragma once

#include <aoti/c/weights.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "aoti_runner/weights/weights.h"

namespace aoti::runner {

// A model's weights by name, which is the same for every generation.
class WeightIndex {
 public:
  struct Entry {
    std::string name;
    std::vector<int64_t> sizes;
    // In Weights::list. A library may hold one weight several times.
    std::vector<size_t> positions;
    AotiWeightInfo info{};  // Points into this entry.
  };

  // `fates` is null for a stock package.
  WeightIndex(const Weights& weights, const formats::WeightFates* fates);
  WeightIndex(const WeightIndex&) = delete;
  WeightIndex& operator=(const WeightIndex&) = delete;

  // These return null if there is none.
  const Entry* At(size_t index) const {
    return index < entries_.size() ? &entries_[index] : nullptr;
  }
  const Entry* Find(std::string_view name) const;  // Also by the name of a weight tied to it.
  // The weight that an unknown name was probably meant for.
  const Entry* FindSimilar(std::string_view name) const;

  const formats::WeightFates* fates() const { return fates_ ? &*fates_ : nullptr; }

 private:
  std::optional<formats::WeightFates> fates_;
  std::deque<Entry> entries_;
  std::map<std::string_view, Entry*> by_name_;
};

}  // namespace aoti::runner
