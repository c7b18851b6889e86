#include "aoti_runner/weights/weight_index.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/fail.h"

namespace aoti::runner {
namespace {

constexpr size_t kMaxTypos = 3;

// The insertions, deletions and substitutions that turn one into the other.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const size_t substituted = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({substituted, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

// A wrapper's prefix, such as "module.", counts as less than any typo.
size_t Distance(std::string_view a, std::string_view b) {
  if (a.size() < b.size()) std::swap(a, b);
  const size_t extra = a.size() - b.size();
  if (extra > 0 && a.ends_with(b) && a[extra - 1] == '.') return 0;
  return extra > kMaxTypos ? extra : EditDistance(a, b);
}

}  // namespace

WeightIndex::WeightIndex(const Weights& weights, const formats::WeightFates* fates) {
  for (size_t position = 0; position < weights.list.size(); ++position) {
    const Weight& weight = weights.list[position];
    const auto dtype = static_cast<int32_t>(weight.dtype);
    const auto taken = by_name_.find(weight.name);
    if (taken != by_name_.end() && taken->second->info.dtype == dtype &&
        taken->second->sizes == weight.sizes) {
      taken->second->positions.push_back(position);
      continue;
    }
    Entry& entry = entries_.emplace_back();
    entry.name = taken == by_name_.end() ? weight.name : Concat(weight.name, '#', position);
    entry.sizes = weight.sizes;
    entry.positions = {position};
    entry.info = {sizeof(AotiWeightInfo), entry.name.c_str(), dtype,
                  static_cast<int32_t>(entry.sizes.size()), entry.sizes.data()};
    by_name_.emplace(entry.name, &entry);
  }
  if (fates == nullptr) return;
  for (const auto& [name, other] : fates_.emplace(*fates).tied) {
    if (const auto kept = by_name_.find(other); kept != by_name_.end()) {
      by_name_.emplace(name, kept->second);
    }
  }
}

const WeightIndex::Entry* WeightIndex::Find(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? found->second : nullptr;
}

const WeightIndex::Entry* WeightIndex::FindSimilar(std::string_view name) const {
  const Entry* nearest = nullptr;
  size_t least = std::min(kMaxTypos, name.size() / 3) + 1;
  for (const Entry& entry : entries_) {
    if (const size_t distance = Distance(name, entry.name); distance < least) {
      least = distance;
      nearest = &entry;
    }
  }
  return nearest;
}

}  // namespace aoti::runner
