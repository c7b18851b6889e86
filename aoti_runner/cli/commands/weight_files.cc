#include "aoti_runner/cli/commands/weight_files.h"

#include <aoti/weights.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <span>
#include <string_view>

#include "aoti_runner/cli/reports/terminal.h"
#include "base/fail.h"
#include "formats/tensors/tensor_file.h"

namespace aoti::cli {
namespace {

using Names = std::vector<std::string_view>;

// "a, b, c and 12 more"
std::string Abridged(const Names& names) {
  constexpr size_t kShown = 8;
  if (names.size() <= kShown) return Join(names);
  return Concat(Join(std::span(names).first(kShown)), " and ", names.size() - kShown, " more");
}

std::vector<io::NamedTensor> ReadAll(const std::vector<std::string>& paths) {
  std::vector<io::NamedTensor> all;
  for (const std::string& path : paths) {
    std::vector<io::NamedTensor> tensors = io::ReadTensorFile(path);
    if (tensors.empty() || tensors.front().name.empty()) {
      Fail(ErrorCode::kInvalidArgument, path,
           " holds no named tensors; save the module's state_dict() as .safetensors or .npz");
    }
    std::ranges::move(tensors, std::back_inserter(all));
  }
  return all;
}

// The name that the model has for each weight that the module tied to another.
std::map<std::string, std::string> TiedNames(const Model& model) {
  const char* const contract = model.signature().contract;
  if (contract == nullptr) return {};
  return nlohmann::json::parse(contract).at("weights").at("tied");
}

}  // namespace

void LoadWeightFiles(const Model& model, const std::vector<std::string>& paths) {
  const std::vector<io::NamedTensor> tensors = ReadAll(paths);
  const std::vector<WeightInfo> weights = ListWeights(model);
  std::set<std::string_view> known;
  for (const WeightInfo& weight : weights) known.insert(weight.name);

  const std::map<std::string, std::string> tied = TiedNames(model);
  std::vector<WeightValue> values;
  std::set<std::string_view> given;
  Names ignored;
  for (const auto& [name, tensor] : tensors) {
    values.push_back({name, tensor});
    const std::string& own_name = tied.contains(name) ? tied.at(name) : name;
    given.insert(own_name);
    if (!known.contains(own_name)) ignored.push_back(name);
  }
  // If no name is known, the refusal says which were probably meant.
  UpdateWeights(model, values, {.ignore_unknown = ignored.size() < values.size()});

  Names kept;
  for (const WeightInfo& weight : weights) {
    if (weight.has_value && !given.contains(weight.name)) kept.push_back(weight.name);
  }
  if (!ignored.empty()) {
    PrintNote("ignoring weights that the compiled model does not have: " + Abridged(ignored));
  }
  if (!kept.empty()) PrintNote("these weights keep their packaged values: " + Abridged(kept));
}

}  // namespace aoti::cli
