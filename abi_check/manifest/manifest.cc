#include "abi_check/manifest/manifest.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>

#include "abi_check/manifest/schema_changes.h"
#include "base/fail.h"
#include "base/json_document.h"

namespace aoti::check {
namespace {

using Json = nlohmann::json;

constexpr int kFormat = 1;

const Json& Field(const Json& object, std::string_view key, Json::value_t type) {
  const auto found = object.find(key);
  if (found == object.end() || found->type() != type) {
    Fail(ErrorCode::kBadFormat, "expected \"", key, "\" to be of type ", Json(type).type_name(),
         ", found ", found == object.end() ? "nothing" : found->type_name(),
         "; write it with `aoti abi dump`");
  }
  return *found;
}

const Json& Object(const Json& object, std::string_view key) {
  return Field(object, key, Json::value_t::object);
}

std::string Text(const Json& object, std::string_view key) {
  return Field(object, key, Json::value_t::string).get<std::string>();
}

int Number(const Json& object, std::string_view key) {
  const auto number = Field(object, key, Json::value_t::number_unsigned).get<uint64_t>();
  if (!std::in_range<int>(number)) {
    Fail(ErrorCode::kBadFormat, "expected \"", key, "\" to be a small number, found ", number,
         "; write it with `aoti abi dump`");
  }
  return static_cast<int>(number);
}

Names NameList(const Json& object, std::string_view key) {
  Names names;
  for (const Json& name : Field(object, key, Json::value_t::array)) {
    if (!name.is_string()) Fail(ErrorCode::kBadFormat, "expected only strings in \"", key, '"');
    names.insert(name.get<std::string>());
  }
  return names;
}

std::vector<int32_t> Capabilities(const Json& object) {
  std::vector<int32_t> capabilities;
  for (const Json& gpu : Field(object, "gpus", Json::value_t::array)) {
    capabilities.push_back(Number(gpu, "compute_capability"));
  }
  return capabilities;
}

AbiVersion Version(const Json& object, std::string_view key) {
  return {Number(Object(object, key), "major"), Number(Object(object, key), "minor")};
}

Json ToJson(AbiVersion version) { return {{"major", version.major}, {"minor", version.minor}}; }

Manifest FromJson(const Json& json) {
  if (const int format = Number(json, "aoti_manifest"); format != kFormat) {
    Fail(ErrorCode::kUnsupported, "it has format ", format, ", and this runtime reads format ",
         kFormat, "; use a runtime as new as the one that wrote it");
  }
  Manifest manifest{.runtime_abi = Version(json, "runtime_abi"),
                    .plugin_abi = Version(json, "plugin_abi"),
                    .platform = {Text(json, "platform"), Text(json, "machine"),
                                 NameList(json, "instruction_sets")},
                    .cuda_capabilities = Capabilities(json),
                    .functions = NameList(json, "shim_functions"),
                    .cuda_ops = NameList(json, "cuda_ops"),
                    .cuda_only_ops = NameList(json, "cuda_only_ops"),
                    .op_libraries = NameList(json, "op_libraries")};
  const Json& ops = Object(json, "ops");
  for (const auto& op : ops.items()) {
    manifest.ops[op.key()] = schemas::ParseOpSchema(Text(ops, op.key()));
  }
  for (const auto& library : Object(json, "libraries").items()) {
    manifest.libraries[library.key()] = {NameList(library.value(), "versions"),
                                         NameList(library.value(), "symbols")};
  }
  return manifest;
}

class ListedLibrary final : public Library {
 public:
  explicit ListedLibrary(const LibraryContents& contents) : contents_(&contents) {}

  // A released version never gains or loses a symbol, so it stands for all of its own.
  bool Defines(const formats::ElfImport& import) const override {
    return import.version.empty() ? contents_->symbols.contains(import.name)
                                  : contents_->versions.contains(import.version);
  }
  Names Versions() const override { return contents_->versions; }

 private:
  const LibraryContents* contents_;
};

class ManifestTarget final : public Target {
 public:
  explicit ManifestTarget(Manifest manifest) : manifest_(std::move(manifest)) {}

  const Platform& platform() const override { return manifest_.platform; }
  AbiVersion runtime_abi() const override { return manifest_.runtime_abi; }
  Gpus FindGpus() const override {
    return {manifest_.cuda_capabilities, "the target has no GPU that the runtime can use",
            "dump the manifest on a machine with a GPU and the CUDA back end, or export the model "
            "on the CPU"};
  }
  bool HasFunction(std::string_view name) const override {
    return manifest_.functions.contains(name);
  }
  const schemas::OpSchema* FindOp(std::string_view name) const override {
    const auto found = manifest_.ops.find(name);
    return found != manifest_.ops.end() ? &found->second : nullptr;
  }
  Names OpNames() const override {
    const auto names = std::views::keys(manifest_.ops);
    return {names.begin(), names.end()};
  }
  bool OpRunsOn(std::string_view name, DeviceType device) const override {
    return device == DeviceType::kCuda ? manifest_.cuda_ops.contains(name)
                                       : !manifest_.cuda_only_ops.contains(name);
  }
  bool ReplacesLibrary(std::string_view name) const override {
    return manifest_.op_libraries.contains(name);
  }
  std::unique_ptr<Library> FindLibrary(std::string_view name,
                                       const formats::ElfFile& /*model*/) const override {
    return FindKernelLibrary(name);
  }
  std::unique_ptr<Library> FindKernelLibrary(std::string_view name) const override {
    const auto found = manifest_.libraries.find(name);
    if (found == manifest_.libraries.end()) return nullptr;
    return std::make_unique<ListedLibrary>(found->second);
  }
  bool DefinesGlobally(const formats::ElfImport& import) const override {
    return import.version.empty() &&
           std::ranges::any_of(manifest_.libraries, [&](const auto& entry) {
             return entry.second.symbols.contains(import.name);
           });
  }

 private:
  Manifest manifest_;
};

}  // namespace

std::string WriteManifest(const Manifest& manifest) {
  Json json = {{"aoti_manifest", kFormat},
               {"runtime_abi", ToJson(manifest.runtime_abi)},
               {"plugin_abi", ToJson(manifest.plugin_abi)},
               {"platform", manifest.platform.system},
               {"machine", manifest.platform.machine},
               {"instruction_sets", manifest.platform.instruction_sets},
               {"gpus", Json::array()},
               {"shim_functions", manifest.functions},
               {"ops", Json::object()},
               {"cuda_ops", manifest.cuda_ops},
               {"cuda_only_ops", manifest.cuda_only_ops},
               {"op_libraries", manifest.op_libraries},
               {"libraries", Json::object()}};
  for (const int32_t capability : manifest.cuda_capabilities) {
    json["gpus"].push_back({{"compute_capability", capability}});
  }
  for (const auto& [name, schema] : manifest.ops) json["ops"][name] = FullSchemaText(schema);
  for (const auto& [name, library] : manifest.libraries) {
    json["libraries"][name] = {{"versions", library.versions}, {"symbols", library.symbols}};
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

Manifest ReadManifest(std::string_view json, std::string_view label) {
  try {
    const JsonDocument document(json);
    const Json& parsed = document.root();
    if (!parsed.is_object()) {
      Fail(ErrorCode::kBadFormat, "it is not a JSON object", document.error().empty() ? "" : ": ",
           document.error().substr(0, 200), "; write it with `aoti abi dump`");
    }
    return FromJson(parsed);
  } catch (const Error&) {
    RethrowWithContext(label);
  }
}

std::unique_ptr<Target> MakeTarget(Manifest manifest) {
  return std::make_unique<ManifestTarget>(std::move(manifest));
}

}  // namespace aoti::check
