#include "aoti_runner/cli/inputs/slots.h"

#include <aoti/model.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/fail.h"

namespace aoti::cli {

Slots Slots::ForInputs(const AotiSignature& signature, const std::vector<std::string>& keys) {
  Slots result("input");
  for (std::string& name : detail::InputNamesFor(signature, keys)) {
    result.slots_.push_back({.name = std::move(name)});
  }
  return result;
}

Slots Slots::ForOutputs(const AotiSignature& signature) {
  Slots result("output");
  for (const AotiOutputInfo* output : std::span(signature.outputs, signature.num_outputs)) {
    result.slots_.push_back({.name = output->name});
  }
  return result;
}

std::optional<size_t> Slots::Find(std::string_view key) const {
  // Names come first: a model's keyword "input1" may be its input 0.
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (key == slots_[i].name) return i;
  }
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (key == Concat(kind_, i) || key == Concat("arr_", i)) return i;
  }
  return std::nullopt;
}

std::optional<size_t> Slots::Require(std::string_view key, std::string_view source) {
  const std::optional<size_t> index = Find(key);
  if (!index) AddProblem(Concat("unknown ", kind_, ' ', key, " (from ", source, ')'));
  return index;
}

void Slots::Add(io::NamedTensor named, const std::string& source) {
  if (named.name.empty()) {
    unnamed_.push_back({.source = source, .tensor = std::move(named.tensor)});
    return;
  }
  const std::optional<size_t> index = Require(named.name, source);
  if (!index) return;
  Slot& slot = slots_[*index];
  if (slot.tensor) {
    AddProblem(Concat(slot.name, " is given twice (from ", slot.source, " and ", source, ')'));
    return;
  }
  slot.source = source;
  slot.tensor = std::move(named.tensor);
}

void Slots::PlaceUnnamed() {
  for (Slot& unnamed : unnamed_) {
    const auto empty = std::ranges::find_if(slots_, [](const Slot& slot) { return !slot.tensor; });
    if (empty == slots_.end()) {
      AddProblem(Concat("too many ", kind_, "s: none is left for ", unnamed.source));
    } else {
      empty->tensor = std::move(unnamed.tensor);
    }
  }
}

std::vector<Tensor> Slots::Take(std::string_view heading, Missing missing) && {
  PlaceUnnamed();
  std::vector<std::string_view> names;
  std::vector<std::string_view> absent;
  std::vector<Tensor> tensors;
  for (Slot& slot : slots_) {
    names.emplace_back(slot.name);
    if (!slot.tensor) absent.emplace_back(slot.name);
    tensors.push_back(std::move(slot.tensor));
  }
  if (missing == Missing::kIsAProblem && !absent.empty()) {
    AddProblem(Concat("missing: ", Join(absent)));
  }
  if (problems_.empty()) return tensors;
  Fail(ErrorCode::kInvalidArgument, heading, ":\n  ", Join(problems_, "\n  "), "\nthe model has ",
       names.size(), ' ', kind_, names.size() == 1 ? "" : "s", names.empty() ? "" : ": ",
       Join(names));
}

}  // namespace aoti::cli
