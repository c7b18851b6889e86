#include "aoti_runner/c_api/describe.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <string_view>
#include <vector>

#include "aoti_runner/model/admission.h"
#include "aoti_runner/model/loaded_package.h"
#include "base/fail.h"
#include "formats/package/state_plan.h"
#include "formats/signature/call_spec.h"
#include "proxy_executor/plans/op_usage.h"

namespace aoti::runner {
namespace {

using Json = nlohmann::ordered_json;

// "float32[s0: 1..64, 10]"
std::string TypeText(const formats::InputSpec& input) {
  std::vector<std::string> dims;
  for (const formats::DimSpec& dim : input.dims) {
    std::string& text = dims.emplace_back();
    if (!dim.fixed() && dim.size) text = Concat(dim.Expression(), ": ");
    if (!dim.name.empty()) text = Concat(dim.name, ": ");
    text += dim.fixed() ? Concat(dim.min) : Concat(dim.min, "..");
    if (!dim.fixed() && dim.max != formats::kUnbounded) text += Concat(dim.max);
  }
  return Concat(input.dtype, '[', Join(dims), ']');
}

Json DescribeInput(const formats::InputSpec& input, const std::string& device) {
  Json dims = Json::array();
  for (const formats::DimSpec& dim : input.dims) {
    const std::optional<int64_t> stride = dim.stride ? dim.stride->AsConstant() : std::nullopt;
    dims.push_back({{"min", dim.min},
                    {"max", dim.max != formats::kUnbounded ? Json(dim.max) : Json()},
                    {"expression", !dim.fixed() && dim.size ? Json(dim.Expression()) : Json()},
                    {"stride", stride ? Json(*stride) : Json()}});
  }
  return {{"name", input.name},
          {"dtype", Name(input.dtype)},
          {"type", TypeText(input)},
          {"dims", dims},
          {"device", input.on_host ? "cpu" : device},
          {"may_be_written", input.may_be_written}};
}

Json DescribeOutput(std::string_view name, const formats::OutputType& type) {
  Json described = {{"name", name}, {"dtype", nullptr}, {"type", nullptr}, {"shape", nullptr}};
  if (type.is_none) described["type"] = "None";
  if (type.dtype) described["dtype"] = Name(*type.dtype);
  if (type.sizes) described["shape"] = *type.sizes;
  if (!type.dtype || !type.sizes) return described;
  std::vector<std::string> dims;
  for (const int64_t size : *type.sizes) dims.push_back(size < 0 ? "?" : Concat(size));
  described["type"] = Concat(*type.dtype, '[', Join(dims), ']');
  return described;
}

Json DescribeWeight(std::string_view name, DType dtype, const std::vector<int64_t>& shape,
                    bool is_state) {
  return {{"name", name},
          {"dtype", Name(dtype)},
          {"shape", shape},
          {"bytes", shim::Product(shape) * ElementSize(dtype)},
          {"state", is_state}};
}

Json DescribeUntypedInput(std::string_view name, const std::string& device) {
  return {{"name", name},    {"dtype", nullptr}, {"type", nullptr},
          {"dims", nullptr}, {"device", device}, {"may_be_written", true}};
}

void DescribeFromSource(const formats::WrapperSource& source, const formats::ModelState& state,
                        const std::string& device, Json& signature, Json& weights) {
  const std::vector<formats::InputSpec>& typed = source.signature.inputs();
  const std::vector<std::string> names =
      formats::CertainInputNames(source.possible_input_names, source.argument_names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    signature["inputs"].push_back(typed.empty() ? DescribeUntypedInput(names[i], device)
                                                : DescribeInput(typed[i], device));
  }
  for (const std::string& name : formats::OutputNames(source.out_spec, source.output_count)) {
    const size_t index = signature["outputs"].size();
    signature["outputs"].push_back(DescribeOutput(name, index < source.output_types.size()
                                                            ? source.output_types[index]
                                                            : formats::OutputType()));
  }
  for (const formats::WeightSpec& weight : source.weights) {
    if (weight.from_folded) continue;
    weights.push_back(DescribeWeight(weight.original_fqn, weight.dtype.value_or(DType{-1}),
                                     weight.shape, state.BufferAt(weights.size()).has_value()));
  }
}

void DescribeFromLoaded(const LoadedPackage& package, const std::string& device, Json& signature,
                        Json& weights) {
  const AotiSignature& loaded = package.models().front()->signature();
  for (const AotiInputInfo* input : std::span(loaded.inputs, loaded.num_inputs)) {
    signature["inputs"].push_back(DescribeUntypedInput(input->name, device));
  }
  for (const AotiOutputInfo* output : std::span(loaded.outputs, loaded.num_outputs)) {
    signature["outputs"].push_back(DescribeOutput(output->name, {}));
  }
  while (const WeightIndex::Entry* entry = package.weight_index().At(weights.size())) {
    weights.push_back(DescribeWeight(entry->name, static_cast<DType>(entry->info.dtype),
                                     entry->sizes, entry->info.is_state != 0));
  }
}

// The imports that compute something, as opposed to those that manage tensors.
std::vector<std::string_view> Operators(const formats::ElfFile& elf) {
  constexpr std::array<std::string_view, 6> kPrefixes = {
      "aoti_torch_cpu_",    "aoti_torch_cuda_",     "aoti_torch_aten_",
      "aoti_torch_scatter", "aoti_torch_index_put", "aoti_torch__mm_plus_mm"};
  std::vector<std::string_view> names;
  for (const formats::ElfImport& import : elf.imports()) {
    const auto matches = [&](std::string_view prefix) { return import.name.starts_with(prefix); };
    if (std::ranges::any_of(kPrefixes, matches)) names.push_back(import.name);
  }
  std::ranges::sort(names);
  return names;
}

Json DescribeCustomOps(const formats::CompiledModel& compiled, const proxy::OpRegistry& ops) {
  Json described = Json::array();
  for (const proxy::OpUsage& usage : proxy::CheckOps(compiled.op_calls(), ops)) {
    std::string_view status = "mismatched";
    if (usage.status == proxy::OpStatus::kOk) status = "ok";
    if (usage.status == proxy::OpStatus::kMissing) status = "missing";
    described.push_back({{"name", usage.schema.name},
                         {"schema", Concat(usage.schema)},
                         {"calls", usage.calls},
                         {"status", status}});
  }
  return described;
}

std::string_view StorageName(formats::WeightStorage storage) {
  switch (storage) {
    case formats::WeightStorage::kLibrary:
      return "library";
    case formats::WeightStorage::kAppended:
      return "appended";
    case formats::WeightStorage::kBlob:
      return "blob";
    case formats::WeightStorage::kFiles:
      return "files";
    case formats::WeightStorage::kAbsent:
      break;
  }
  return "absent";
}

Json DescribeFiles(const formats::ExtraFiles& files) {
  Json described = Json::array();
  for (const auto& [name, file] : files)
    described.push_back({{"name", name}, {"bytes", file.size()}});
  return described;
}

Json DescribeOne(const std::string& path, const formats::Package& package,
                 const formats::CompiledModel& compiled, const formats::ModelState& state,
                 const LoadSettings& settings) {
  std::vector<check::Finding> findings = FindObstacles(compiled, settings);

  const bool complete = compiled.signature() != nullptr;
  Json signature = {
      {"complete", complete},
      {"incomplete_reason", complete ? Json() : Json(DescribeMissingSignature(compiled, settings))},
      {"inputs", Json::array()},
      {"outputs", Json::array()}};
  Json weights = Json::array();
  if (compiled.source) {
    DescribeFromSource(*compiled.source, state, compiled.Device(), signature, weights);
  } else {
    try {
      if (findings.empty())
        DescribeFromLoaded(LoadedPackage({&compiled, 1}, settings), compiled.Device(), signature,
                           weights);
    } catch (const Error& error) {
      findings.push_back({"file", error.what(), "compile the model again, as a .pt2 package"});
    }
  }
  Json problems = Json::array();
  for (const auto& [kind, message, remedy] : findings) {
    problems.push_back({{"message", message}, {"remedy", remedy}});
  }

  uint64_t weight_bytes = compiled.weights.bytes;
  if (formats::IsHandedOver(compiled.weights.storage)) {
    for (const Json& weight : weights) weight_bytes += weight.at("bytes").get<uint64_t>();
  }

  const std::string& instruction_set = compiled.files.metadata.cpu_isa;
  const std::string& capability = compiled.files.metadata.compute_capability;
  return {
      {"path", path},
      {"model", compiled.files.name},
      {"models", package.model_names()},
      {"device", compiled.Device()},
      {"compute_capability",
       compiled.is_for_cuda() && !capability.empty() ? Json(capability) : Json()},
      {"machine", compiled.elf.Machine()},
      {"instruction_set", instruction_set.empty() ? Json() : Json(instruction_set)},
      {"metadata", compiled.files.metadata.entries},
      {"files", DescribeFiles(compiled.files.extra_files)},
      {"signature", signature},
      {"weights",
       {{"storage", StorageName(compiled.weights.storage)},
        {"bytes", weight_bytes},
        {"mutable", weight_bytes > 0 && state.writes},
        {"tensors", weights}}},
      {"operators", Operators(compiled.elf)},
      {"custom_ops", DescribeCustomOps(compiled, settings.ops)},
      {"problems", problems},
  };
}

// The entries on which all the models agree.
Json SharedMetadata(const Json& models) {
  Json shared = Json::object();
  for (const auto& entry : models.front().at("metadata").items()) {
    const auto agrees = [&](const Json& model) {
      return model.at("metadata").value(entry.key(), Json()) == entry.value();
    };
    if (std::all_of(models.begin(), models.end(), agrees)) shared[entry.key()] = entry.value();
  }
  return shared;
}

// The keys at the top are those of the model that a load would pick, if there is one.
Json DescribeAll(const std::string& path, const formats::Package& package,
                 std::span<const formats::CompiledModel> models, const formats::StatePlan& plan,
                 const LoadSettings& settings) {
  const std::vector<std::string> names = package.model_names();
  Json description = {{"path", path}, {"model", nullptr}, {"models", names}};
  Json all = Json::array();
  for (size_t i = 0; i < models.size(); ++i) {
    all.push_back(DescribeOne(path, package, models[i], plan.models[i], settings));
    if (names[i] == formats::kDefaultModel) description = all.back();
  }
  if (description.at("model").is_null()) {
    description["metadata"] = SharedMetadata(all);
    description["files"] = all.front().at("files");
  }
  description["all_models"] = all;
  description["sharing_problems"] = plan.obstacles;
  return description;
}

}  // namespace

std::string DescribeModel(const std::string& path, const LoadSettings& settings) {
  const formats::Package package = formats::Package::Open(path);
  package.Verify();
  const std::vector<formats::CompiledModel> models = ReadModels(package, settings);
  const formats::StatePlan plan = formats::PlanState(models);
  const Json description = models.size() > 1
                               ? DescribeAll(path, package, models, plan, settings)
                               : DescribeOne(path, package, models[0], plan.models[0], settings);
  return description.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace aoti::runner
