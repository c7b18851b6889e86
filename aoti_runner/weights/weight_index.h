#pragma once

#include <aoti/c/weights.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "aoti_runner/weights/weights.h"
#include "formats/package/compiled_model.h"

namespace aoti::runner {

// The weights by name, which is the same for every generation. Where models have different weights
// of one name, each is called MODEL.NAME.
class WeightIndex {
 public:
  struct Entry {
    std::string name;
    std::vector<int64_t> sizes;
    // In Weights::list: a weight and its twins.
    std::vector<size_t> positions;
    AotiWeightInfo info{};  // Points into this entry.
  };

  WeightIndex(const Weights& weights, std::span<const formats::CompiledModel> models);
  WeightIndex(const WeightIndex&) = delete;
  WeightIndex& operator=(const WeightIndex&) = delete;

  // These return null if there is none.
  const Entry* At(size_t index) const {
    return index < entries_.size() ? &entries_[index] : nullptr;
  }
  const Entry* Find(std::string_view name) const;  // Also by the name of a weight tied to it.
  // The weight that an unknown name was probably meant for.
  const Entry* FindSimilar(std::string_view name) const;

  // Null for a stock package.
  const formats::WeightFates* fates() const { return fates_ ? &*fates_ : nullptr; }

 private:
  std::optional<formats::WeightFates> fates_;
  std::deque<Entry> entries_;
  std::map<std::string, Entry*, std::less<>> by_name_;
};

}  // namespace aoti::runner
