#include "formats/signature/call_spec.h"

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include "base/fail.h"
#include "base/json_document.h"
#include "base/source_text.h"

namespace aoti::formats {
namespace {

using Json = nlohmann::json;

constexpr size_t kMaxSpecBytes = size_t{16} << 20;
constexpr size_t kMaxLeaves = size_t{1} << 16;
constexpr int64_t kMaxPlacements = 64;
constexpr size_t kMaxPathBytes = 1024;  // Also limits nesting, to half of it.

const Json kNull;

// Null if `node` is not an object or lacks the field.
const Json& Field(const Json& node, const char* key) {
  const auto found = node.find(key);
  return found != node.end() ? *found : kNull;
}

// The keys of a node's `count` children; none if they are only numbered.
std::vector<std::string> ChildKeys(const Json& node, size_t count) {
  const Json& context = Field(node, "context");
  // Most types dump their context as JSON within a string.
  const JsonDocument parsed(context.is_string() ? context.get<std::string_view>() : "null");
  const Json* list = context.is_string() ? &parsed.root() : &context;
  if (list->is_object()) list = &Field(*list, "dict_context");  // A defaultdict.
  if (!list->is_array() || list->empty()) return {};
  if (list->front().is_array()) list = &list->front();  // A dataclass: present, then absent.
  if (list->size() != count) return {};

  std::vector<std::string> keys;
  for (const Json& key : *list) {
    if (key.is_string()) {
      keys.push_back(key.get<std::string>());
    } else if (key.is_number_integer()) {
      keys.push_back(Concat(key.get<int64_t>()));
    } else {
      return {};
    }
  }
  return keys;
}

// Appends a path for each leaf, empty for one that no key leads to.
bool Flatten(const Json& node, const std::string& path, bool keyed,
             std::vector<std::string>& leaves) {
  const Json& children = Field(node, "children_spec");
  if (!children.is_array() || path.size() > kMaxPathBytes) return false;
  if (Field(node, "type").is_null()) {
    leaves.push_back(keyed ? path.substr(1) : std::string());
    return leaves.size() <= kMaxLeaves;
  }
  const std::vector<std::string> keys = ChildKeys(node, children.size());
  for (size_t i = 0; i < children.size(); ++i) {
    const std::string child = Concat(path, '.', keys.empty() ? Concat(i) : keys[i]);
    if (!Flatten(children[i], child, keyed || !keys.empty(), leaves)) return false;
  }
  return true;
}

JsonDocument ParseSpec(std::string_view spec) {
  return JsonDocument(spec.size() <= kMaxSpecBytes ? spec : "null");
}

// A spec is [version, tree]. The result is null if it is not.
const Json& TreeOf(const JsonDocument& spec) {
  return spec.root().is_array() && spec.root().size() == 2 ? spec.root()[1] : kNull;
}

// The tree is the pair (args, kwargs).
std::vector<std::string> LeafNames(std::string_view in_spec) {
  const JsonDocument spec = ParseSpec(in_spec);
  const Json& halves = Field(TreeOf(spec), "children_spec");
  std::vector<std::string> leaves;
  if (!halves.is_array() || halves.size() != 2 || !Flatten(halves[0], "", false, leaves)) return {};
  std::ranges::fill(leaves, std::string());
  if (!Flatten(halves[1], "", false, leaves)) return {};
  return leaves;
}

// The N of each "argN_1"; none unless all have that form and rise.
std::vector<int64_t> ArgumentNumbers(std::span<const std::string> names) {
  std::vector<int64_t> numbers;
  for (std::string_view name : names) {
    const int64_t number = Consume(name, "arg") ? TakeInteger(name).value_or(-1) : -1;
    if (name != "_1" || number <= (numbers.empty() ? -1 : numbers.back())) return {};
    numbers.push_back(number);
  }
  return numbers;
}

// Keywords that by convention are switches, and never tensors.
bool NamesAFlag(std::string_view name) {
  return name.starts_with("use_") || name.starts_with("return_") || name == "is_causal" ||
         name == "output_attentions" || name == "output_hidden_states";
}

// The inputs keep the distances of their numbers, so the first one's leaf decides them all.
InputLeaves FindLeaves(size_t num_leaves, const InputClues& clues) {
  std::vector<int64_t> numbers = ArgumentNumbers(clues.argument_names);
  if (numbers.empty()) return {};
  const int64_t first = numbers.front();
  for (int64_t& number : numbers) number -= first;
  const int64_t slack = std::min(static_cast<int64_t>(num_leaves) - 1 - numbers.back(),
                                 first - static_cast<int64_t>(clues.min_weights));
  return slack >= 0 ? InputLeaves{std::move(numbers), slack} : InputLeaves();
}

std::vector<Names> PlaceInputs(const Names& leaves, const InputClues& clues) {
  const auto [earliest, slack] = FindLeaves(leaves.size(), clues);
  if (earliest.empty() || slack >= kMaxPlacements) return {};

  std::vector<Names> placements;
  for (int64_t shift = 0; shift <= slack; ++shift) {
    Names& names = placements.emplace_back();
    for (const int64_t leaf : earliest) names.push_back(leaves[leaf + shift]);
  }
  const auto has_flag = [](const Names& names) { return std::ranges::any_of(names, NamesAFlag); };
  if (!std::ranges::all_of(placements, has_flag)) std::erase_if(placements, has_flag);
  return placements;
}

// Gives "<prefix>N" to each name that is empty, repeated, or another's number.
std::vector<std::string> Complete(std::vector<std::string> names, size_t count,
                                  std::string_view prefix) {
  names.resize(count);
  std::unordered_map<std::string, size_t> uses;
  for (size_t i = 0; i < count; ++i) {
    ++uses[names[i]];
    ++uses[Concat(prefix, i)];
  }
  for (size_t i = 0; i < count; ++i) {
    if (names[i].empty() || uses[names[i]] > 1) names[i] = Concat(prefix, i);
  }
  return names;
}

}  // namespace

std::vector<Names> PossibleInputNames(std::string_view in_spec, size_t count,
                                      const InputClues& clues) {
  const Names leaves = LeafNames(in_spec);
  std::vector<Names> possible;
  if (leaves.size() == count) {
    possible = {leaves};
  } else if (leaves.size() > count && clues.argument_names.size() == count) {
    possible = PlaceInputs(leaves, clues);
  }
  if (possible.empty()) possible.emplace_back();
  for (Names& names : possible) names = Complete(std::move(names), count, "input");
  possible.erase(std::ranges::unique(possible).begin(), possible.end());
  return possible;
}

InputLeaves FindInputLeaves(std::string_view in_spec, const InputClues& clues) {
  return FindLeaves(LeafNames(in_spec).size(), clues);
}

Names CertainInputNames(const std::vector<Names>& possible, size_t count) {
  return possible.size() == 1 ? possible.front() : Complete({}, count, "input");
}

size_t CountNewParameters(std::string_view out_spec, size_t count) {
  std::vector<std::string> leaves;
  const bool is_read = Flatten(TreeOf(ParseSpec(out_spec)), "", false, leaves);
  return is_read && leaves.size() < count ? count - leaves.size() : 0;
}

std::vector<std::string> OutputNames(std::string_view out_spec, size_t count) {
  std::vector<std::string> leaves;
  if (!Flatten(TreeOf(ParseSpec(out_spec)), "", false, leaves) || leaves.size() > count)
    leaves.clear();
  // The outputs that the spec lacks are mutated parameters, and they come first.
  leaves.insert(leaves.begin(), count - leaves.size(), std::string());
  return Complete(std::move(leaves), count, "output");
}

}  // namespace aoti::formats
