#include "triton_backend/tensor_names.h"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/fail.h"

namespace aoti::triton {
namespace {

using Json = nlohmann::json;

// The two ways to write where a leaf of a call is.
struct Path {
  Path Then(const std::string& key) const {
    return {Concat(bracketed, '[', key, ']'), dotted.empty() ? key : Concat(dotted, '.', key)};
  }

  std::string bracketed;
  std::string dotted;
};

// Those of a dict, a defaultdict or a dataclass. Any other node numbers its children.
Json KeysOf(const Json& node) {
  Json keys = node.value("context", Json());
  if (keys.is_string())
    keys = Json::parse(keys.get<std::string>(), nullptr, /*allow_exceptions=*/false);
  if (keys.is_object()) keys = keys.value("dict_context", Json());
  if (keys.is_array() && !keys.empty() && keys[0].is_array()) keys = Json(keys[0]);
  return keys.is_array() && keys.size() == node.at("children_spec").size() ? keys : Json();
}

void AddLeaves(const Json& node, const Path& path, std::vector<Path>& leaves) {
  if (node.at("type").is_null()) return leaves.push_back(path);
  const Json keys = KeysOf(node);
  for (size_t index = 0; const Json& child : node.at("children_spec")) {
    const Json key = keys.is_null() ? Json(index) : keys[index];
    AddLeaves(child, path.Then(key.is_string() ? key.get<std::string>() : key.dump()), leaves);
    ++index;
  }
}

// Null if the package has none.
Json TreeOf(const char* spec) {
  const Json versioned = Json::parse(spec, nullptr, /*allow_exceptions=*/false);
  return versioned.is_array() && versioned.size() == 2 ? versioned[1] : Json();
}

std::vector<Path> InputLeaves(const AotiSignature& signature) {
  std::vector<Path> leaves;
  const Json call = TreeOf(signature.input_spec);
  if (call.is_null() || call.at("children_spec").size() != 2) return leaves;
  AddLeaves(call["children_spec"][0], {"ARGS"}, leaves);
  for (Path& positional : leaves) positional.dotted.clear();
  AddLeaves(call["children_spec"][1], {"KWARGS"}, leaves);
  return leaves;
}

// The leaf of each input, or nothing if that is unknown.
std::vector<size_t> PlaceInputs(const AotiSignature& signature, std::span<const Path> leaves,
                                std::span<const std::string> configured) {
  const std::span inputs(signature.inputs, signature.num_inputs);
  std::vector<size_t> places;
  for (const AotiInputInfo* input : inputs) {
    if (leaves.size() == inputs.size()) {
      places.push_back(places.size());
    } else if (input->min_leaf >= 0 && input->min_leaf == input->max_leaf) {
      places.push_back(input->min_leaf);
    }
  }
  if (places.size() == inputs.size()) return places;
  places.clear();
  for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    const auto names_it = [&](const std::string& name) {
      return name == leaves[leaf].bracketed || name == leaves[leaf].dotted;
    };
    if (std::ranges::any_of(configured, names_it)) places.push_back(leaf);
  }
  const auto fits = [](size_t leaf, const AotiInputInfo* input) {
    return input->min_leaf < 0 || (std::cmp_greater_equal(leaf, input->min_leaf) &&
                                   std::cmp_less_equal(leaf, input->max_leaf));
  };
  return std::ranges::equal(places, inputs, fits) ? places : std::vector<size_t>();
}

std::optional<size_t> TrailingNumber(const std::string& name) {
  const size_t mark = name.rfind("__");
  if (mark == std::string::npos) return std::nullopt;
  const char* const end = name.data() + name.size();
  size_t number = 0;
  const auto [stop, error] = std::from_chars(name.data() + mark + 2, end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

}  // namespace

TensorNames TensorNames::OfInputs(const AotiSignature& signature,
                                  std::span<const std::string> configured) {
  const std::vector<Path> leaves = InputLeaves(signature);
  const std::vector<size_t> places = PlaceInputs(signature, leaves, configured);
  TensorNames names;
  for (size_t i = 0; i < signature.num_inputs; ++i) {
    names.own_.emplace_back(signature.inputs[i]->name);
    std::vector<std::string>& aliases = names.aliases_.emplace_back(1, Concat("input", i));
    if (places.empty() || places[i] >= leaves.size()) continue;
    aliases.push_back(leaves[places[i]].bracketed);
    aliases.push_back(leaves[places[i]].dotted);
  }
  return names;
}

TensorNames TensorNames::OfOutputs(const AotiSignature& signature) {
  std::vector<Path> leaves;
  if (const Json result = TreeOf(signature.output_spec); !result.is_null()) {
    AddLeaves(result, {"RESULT"}, leaves);
  }
  TensorNames names;
  for (size_t i = 0; i < signature.num_outputs; ++i) {
    names.own_.emplace_back(signature.outputs[i]->name);
    std::vector<std::string>& aliases = names.aliases_.emplace_back(1, Concat("output", i));
    if (leaves.size() == signature.num_outputs) aliases.push_back(leaves[i].bracketed);
  }
  return names;
}

std::optional<size_t> TensorNames::Find(const std::string& name) const {
  if (const auto own = std::ranges::find(own_, name); own != own_.end()) return own - own_.begin();
  for (size_t i = 0; i < aliases_.size(); ++i) {
    if (std::ranges::count(aliases_[i], name) > 0) return i;
  }
  const std::optional<size_t> number = TrailingNumber(name);
  return number && *number < own_.size() ? number : std::nullopt;
}

}  // namespace aoti::triton
