// <aoti/c/model.h>, over runner::Model.

#include "aoti_runner/c_api/c_model.h"

#include <aoti/c/model.h>

#include <algorithm>
#include <span>
#include <string>

#include "aoti_runner/c_api/c_error.h"
#include "aoti_runner/c_api/describe.h"
#include "aoti_runner/model/model.h"

using aoti::formats::Package;
using aoti::runner::CatchErrors;
using aoti::runner::ReadOptions;
using aoti::runner::Required;
using aoti::runner::TextOrEmpty;

namespace {

template <typename OpenPackage>
AotiError* Load(std::string_view label, const OpenPackage& open_package,
                const AotiLoadOptions* options, AotiModel** model) noexcept {
  return CatchErrors(label, [&] {
    *Required(model, "model") = nullptr;
    aoti::runner::LoadSettings settings = ReadOptions(options);
    if (settings.label.empty()) {
      settings.label = aoti::Concat(label, settings.model_name ? ":" + *settings.model_name : "");
    }
    aoti::runner::CountedLoad load(settings.observe.clock);
    const aoti::formats::CompiledModel compiled =
        aoti::timing::Timed(aoti::timing::Phase::kRead,
                            [&] { return aoti::runner::ReadModel(open_package(), settings); });
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): CatchErrors handles it.
    *model = new AotiModel{std::string(label), {compiled, settings}};
    load.Succeed((*model)->model.meter());
  });
}

}  // namespace

AotiError* aoti_model_load(const char* path, const AotiLoadOptions* options, AotiModel** model) {
  return Load(
      TextOrEmpty(path), [&] { return Package::Open(Required(path, "path")); }, options, model);
}

AotiError* aoti_model_load_from_memory(const void* bytes, size_t size,
                                       const AotiLoadOptions* options, AotiModel** model) {
  const auto open_package = [&] {
    if (size > 0) Required(bytes, "bytes");
    return Package::FromMemory({static_cast<const std::byte*>(bytes), size});
  };
  return Load("model from memory", open_package, options, model);
}

void aoti_model_release(AotiModel* model) { delete model; }

void aoti_model_release_idle_memory(AotiModel* model) {
  if (model != nullptr) model->model.ReleaseIdleMemory();
}

const AotiSignature* aoti_model_signature(const AotiModel* model) {
  return model != nullptr ? &model->model.signature() : nullptr;
}

const char* aoti_model_warning(const AotiModel* model, size_t index) {
  if (model == nullptr || index >= model->model.warnings().size()) return nullptr;
  return model->model.warnings()[index].c_str();
}

const char* aoti_model_metadata_key(const AotiModel* model, size_t index) {
  if (model == nullptr || index >= model->model.attachments().metadata().size()) return nullptr;
  return model->model.attachments().metadata()[index].first.c_str();
}

const char* aoti_model_metadata(const AotiModel* model, const char* key, size_t* size) {
  if (size != nullptr) *size = 0;
  if (model == nullptr || key == nullptr) return nullptr;
  const auto& entries = model->model.attachments().metadata();
  const auto found = std::ranges::lower_bound(entries, std::string_view(key), std::less<>(),
                                              &std::pair<std::string, std::string>::first);
  if (found == entries.end() || found->first != key) return nullptr;
  if (size != nullptr) *size = found->second.size();
  return found->second.c_str();
}

const char* aoti_model_file_name(const AotiModel* model, size_t index) {
  if (model == nullptr || index >= model->model.attachments().file_names().size()) return nullptr;
  return model->model.attachments().file_names()[index].c_str();
}

AotiError* aoti_model_file(const AotiModel* model, const char* name, const char** bytes,
                           size_t* size) {
  return CatchErrors(model != nullptr ? model->label : std::string_view(), [&] {
    *Required(bytes, "bytes") = nullptr;
    *Required(size, "size") = 0;
    const std::string& file =
        Required(model, "model")->model.attachments().File(Required(name, "name"));
    *bytes = file.c_str();
    *size = file.size();
  });
}

AotiError* aoti_model_run(AotiModel* model, const AotiRunOptions* options,
                          const DLManagedTensorVersioned* const* inputs, size_t num_inputs,
                          DLManagedTensorVersioned** outputs, size_t num_outputs) {
  return CatchErrors(model != nullptr ? model->label : std::string_view(), [&] {
    if (num_outputs > 0) std::fill_n(Required(outputs, "outputs"), num_outputs, nullptr);
    if (num_inputs > 0) Required(inputs, "inputs");
    Required(model, "model")
        ->model.Run(ReadOptions(options), {inputs, num_inputs}, {outputs, num_outputs});
  });
}

AotiError* aoti_inspect(const char* path, const AotiLoadOptions* options, char** json) {
  return CatchErrors(TextOrEmpty(path), [&] {
    *Required(json, "json") = nullptr;
    *json = aoti::runner::NewCString(
        aoti::runner::DescribeModel(Required(path, "path"), ReadOptions(options)));
  });
}
