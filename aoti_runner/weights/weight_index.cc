#include "aoti_runner/weights/weight_index.h"

#include <algorithm>
#include <numeric>
#include <set>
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

std::optional<formats::WeightFates> MergedFates(std::span<const formats::CompiledModel> models) {
  formats::WeightFates all;
  for (const formats::CompiledModel& model : models) {
    if (!model.contract) return std::nullopt;
    formats::WeightFates own = model.contract->weights;
    all.tied.merge(own.tied);
    all.compiled_in.merge(own.compiled_in);
    all.unused.merge(own.unused);
  }
  return all;
}

// The names that mean one weight in one model, and another in the next.
std::set<std::string_view> AmbiguousNames(const Weights& weights) {
  std::map<std::string_view, const Weight*> first_named;
  std::set<std::string_view> names;
  for (const Weight& weight : weights.list) {
    const Weight& first = *first_named.try_emplace(weight.name, &weight).first->second;
    if (first.first_twin != weight.first_twin && first.model != weight.model) {
      names.insert(weight.name);
    }
  }
  return names;
}

}  // namespace

WeightIndex::WeightIndex(const Weights& weights, std::span<const formats::CompiledModel> models)
    : fates_(MergedFates(models)) {
  const std::set<std::string_view> ambiguous = AmbiguousNames(weights);
  std::vector<Entry*> entry_at(weights.list.size());
  for (size_t position = 0; position < weights.list.size(); ++position) {
    const Weight& weight = weights.list[position];
    const std::string name =
        ambiguous.contains(weight.name) ? Concat(weight.model, '.', weight.name) : weight.name;
    Entry*& entry = entry_at[weight.first_twin];
    if (entry == nullptr) {
      entry = &entries_.emplace_back();
      entry->name = by_name_.contains(name) ? Concat(name, '#', position) : name;
      entry->sizes = weight.sizes;
      entry->info = {sizeof(AotiWeightInfo),
                     entry->name.c_str(),
                     static_cast<int32_t>(weight.dtype),
                     static_cast<int32_t>(entry->sizes.size()),
                     entry->sizes.data(),
                     weight.is_written ? 1 : 0};
      by_name_.emplace(entry->name, entry);
    }
    entry->positions.push_back(position);
    by_name_.emplace(name, entry);
  }
  if (!fates_) return;
  for (const auto& [name, other] : fates_->tied) {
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
