#include "formats/signature/contract.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "base/fail.h"
#include "base/json_document.h"

namespace aoti::formats {
namespace {

using Json = nlohmann::json;

constexpr int kVersion = 1;
constexpr std::string_view kMismatch = "the packaged contract is not that of the packaged library";

Contract::Input ReadInput(const Json& json) {
  Contract::Input input{.name = json.at("name"), .written = json.at("written")};
  for (const Json& dim : json.at("dims")) {
    input.dims.push_back(
        {.min = dim.at("min"),
         .max = dim.at("max").is_null() ? kUnbounded : dim.at("max").get<int64_t>(),
         .name = dim.at("name"),
         .example_size = dim.at("example_size"),
         .example_stride = dim.at("example_stride")});
  }
  return input;
}

// Outermost first.
std::vector<size_t> NestingOf(const Contract::Input& input) {
  std::vector<size_t> dims(input.dims.size());
  std::iota(dims.begin(), dims.end(), size_t{0});
  std::ranges::stable_sort(dims, std::greater(),
                           [&](size_t d) { return input.dims[d].example_stride; });
  return dims;
}

}  // namespace

Contract Contract::Parse(std::string text) {
  const JsonDocument document(text);
  const Json& json = document.root();
  if (!document.error().empty()) Fail(ErrorCode::kBadFormat, document.error().substr(0, 200));
  Contract contract{.text = std::move(text)};
  try {
    if (const int64_t version = json.at("version"); version != kVersion) {
      Fail(ErrorCode::kUnsupported, "it is of version ", version, ", and this aoti-runner reads ",
           kVersion, "; update aoti-runner");
    }
    for (const Json& input : json.at("inputs")) contract.inputs.push_back(ReadInput(input));
    for (const Json& guard : json.at("guards")) {
      contract.guards.push_back({.code = guard.at("code"), .text = guard.at("text")});
    }
    const Json& weights = json.at("weights");
    for (const auto& [name, other] : weights.at("tied").items()) {
      contract.weights.tied.emplace(name, other.get<std::string>());
    }
    for (const auto& [name, checksum] : weights.at("compiled_in").items()) {
      contract.weights.compiled_in.emplace(name, checksum.get<uint32_t>());
    }
    for (const Json& name : weights.at("unused")) {
      contract.weights.unused.insert(name.get<std::string>());
    }
    contract.cpu_capability = json.at("cpu_capability");
  } catch (const Json::exception& error) {
    Fail(ErrorCode::kBadFormat, error.what());
  }
  return contract;
}

Signature Contract::Amend(const Signature& from_source) const {
  std::vector<InputSpec> specs = from_source.inputs();
  const auto fits = [](const Input& input, const InputSpec& spec) {
    return input.dims.size() == spec.dims.size();
  };
  if (!std::ranges::equal(inputs, specs, fits)) {
    Fail(ErrorCode::kBadFormat, kMismatch);
  }
  std::map<std::string_view, SizeExpr> named;
  for (size_t i = 0; i < specs.size(); ++i) {
    specs[i].name = inputs[i].name;
    specs[i].is_written |= inputs[i].written;
    specs[i].may_be_written |= inputs[i].written;
    if (specs[i].nesting.empty()) specs[i].nesting = NestingOf(inputs[i]);
    for (size_t d = 0; d < specs[i].dims.size(); ++d) {
      DimSpec& dim = specs[i].dims[d];
      if (dim.size && dim.size->AsConstant()) continue;
      const Dim& recorded = inputs[i].dims[d];
      dim.min = recorded.min;
      dim.max = recorded.max;
      dim.name = recorded.name;
      dim.one_of.clear();
      if (std::exchange(dim.size_is_inferred, false)) dim.size.reset();
      if (dim.size) named.emplace(recorded.name, *dim.size);
    }
  }
  for (InputSpec& spec : specs) {
    for (DimSpec& dim : spec.dims) {
      if (const auto same = named.find(dim.name); !dim.size && same != named.end()) {
        dim.size = same->second;
      }
    }
  }
  return Signature(std::move(specs));
}

void Contract::RequireInputs(size_t count) const {
  if (inputs.size() != count) Fail(ErrorCode::kBadFormat, kMismatch);
}

std::vector<std::string> Contract::InputNames() const {
  std::vector<std::string> names(inputs.size());
  std::ranges::transform(inputs, names.begin(), &Input::name);
  return names;
}

std::vector<std::vector<int64_t>> Contract::ExampleSizes() const {
  std::vector<std::vector<int64_t>> all;
  for (const Input& input : inputs) {
    std::vector<int64_t>& sizes = all.emplace_back(input.dims.size());
    std::ranges::transform(input.dims, sizes.begin(), &Dim::example_size);
  }
  return all;
}

}  // namespace aoti::formats
