#include "formats/source/weight_access.h"

#include <algorithm>
#include <string>
#include <unordered_map>

#include "base/source_text.h"
#include "formats/source/input_writes.h"

namespace aoti::formats {
namespace {

// PyTorch returns a parameter's new value instead of writing it, and freezes only what never
// changes. So a use of those that is not recognised is a read.
bool CanBeWritten(const WeightSpec& weight) {
  return weight.kind != WeightKind::kParameter && weight.layout == "strided" &&
         !weight.name.starts_with("_frozen_param");
}

void FindWrites(std::string_view wrapper, std::span<const WeightSpec> weights,
                EffectLookup effect_of, std::span<WeightAccess> access) {
  std::vector<std::string> names(weights.size());
  std::ranges::transform(weights, names.begin(), &WeightSpec::name);
  const std::string_view run_impl = FindRunImpl(wrapper);
  std::vector<Writes> writes(weights.size(), Writes::kPerhaps);
  if (Contains(run_impl, "\n}")) {
    const std::string_view preamble = wrapper.substr(0, run_impl.data() - wrapper.data());
    writes = FindWrittenWeights(run_impl, names, effect_of, preamble);
  }
  for (size_t i = 0; i < weights.size(); ++i) {
    access[i].is_written = writes[i] == Writes::kCertainly;
    access[i].may_be_written =
        access[i].is_written || (writes[i] == Writes::kPerhaps && CanBeWritten(weights[i]));
  }
}

void CountFoldingReads(std::string_view text, std::span<const WeightSpec> weights,
                       std::span<WeightAccess> access) {
  if (!SkipPast(text, "void AOTInductorModel::_const_run_impl(")) return;
  text = text.substr(0, Find(text, "\n}"));
  std::unordered_map<std::string_view, WeightAccess*> by_name;
  for (size_t i = 0; i < weights.size(); ++i) by_name.emplace(weights[i].name, &access[i]);
  for (std::string_view line = TakeLine(text); !line.empty(); line = TakeLine(text)) {
    if (line.starts_with("//") || Contains(line, "constants_->at(")) continue;
    while (!line.empty()) {
      const std::string_view word = TakeWord(line);
      if (word.empty()) {
        line.remove_prefix(1);
      } else if (const auto found = by_name.find(word); found != by_name.end()) {
        ++found->second->folding_reads;
      }
    }
  }
}

}  // namespace

std::vector<WeightAccess> FindWeightAccess(std::string_view wrapper,
                                           std::span<const WeightSpec> weights, bool writes_any,
                                           EffectLookup effect_of) {
  std::vector<WeightAccess> access(weights.size());
  if (writes_any) FindWrites(wrapper, weights, effect_of, access);
  if (std::ranges::any_of(weights, &WeightSpec::from_folded)) {
    CountFoldingReads(wrapper, weights, access);
  }
  return access;
}

}  // namespace aoti::formats
