// <aoti/c/model.h>, over runner::Model, but for loading.

#include <aoti/c/model.h>

#include <algorithm>
#include <span>
#include <string>

#include "aoti_runner/c_api/c_error.h"
#include "aoti_runner/c_api/describe.h"
#include "aoti_runner/c_api/handles.h"
#include "base/sized_struct.h"

using aoti::runner::CatchErrors;
using aoti::runner::ReadOptions;
using aoti::runner::Required;
using aoti::runner::TextOrEmpty;

void aoti_model_release(AotiModel* model) { delete model; }

void aoti_model_release_idle_memory(AotiModel* model) {
  if (model != nullptr) model->model.instances().ReleaseIdleMemory();
}

const AotiSignature* aoti_model_signature(const AotiModel* model) {
  return model != nullptr ? &model->model.signature() : nullptr;
}

const char* aoti_model_warning(const AotiModel* model, size_t index) {
  if (model == nullptr || index >= model->package->warnings().size()) return nullptr;
  return model->package->warnings()[index].c_str();
}

const char* aoti_model_metadata_key(const AotiModel* model, size_t index) {
  if (model == nullptr || index >= model->model.metadata().size()) return nullptr;
  return model->model.metadata()[index].first.c_str();
}

const char* aoti_model_metadata(const AotiModel* model, const char* key, size_t* size) {
  if (size != nullptr) *size = 0;
  if (model == nullptr || key == nullptr) return nullptr;
  const auto& entries = model->model.metadata();
  const auto found = std::ranges::lower_bound(entries, std::string_view(key), std::less<>(),
                                              &std::pair<std::string, std::string>::first);
  if (found == entries.end() || found->first != key) return nullptr;
  if (size != nullptr) *size = found->second.size();
  return found->second.c_str();
}

const char* aoti_model_file_name(const AotiModel* model, size_t index) {
  if (model == nullptr || index >= model->package->attachments().file_names().size())
    return nullptr;
  return model->package->attachments().file_names()[index].c_str();
}

AotiError* aoti_model_file(const AotiModel* model, const char* name, const char** bytes,
                           size_t* size) {
  return CatchErrors(aoti::runner::LabelOf(model), [&] {
    *Required(bytes, "bytes") = nullptr;
    *Required(size, "size") = 0;
    const std::string& file =
        Required(model, "model")->package->attachments().File(Required(name, "name"));
    *bytes = file.c_str();
    *size = file.size();
  });
}

AotiError* aoti_model_run(AotiModel* model, const AotiRunOptions* options,
                          const DLManagedTensorVersioned* const* inputs, size_t num_inputs,
                          DLManagedTensorVersioned** outputs, size_t num_outputs) {
  return CatchErrors(aoti::runner::LabelOf(model), [&] {
    if (num_outputs > 0) std::fill_n(Required(outputs, "outputs"), num_outputs, nullptr);
    if (num_inputs > 0) Required(inputs, "inputs");
    Required(model, "model");
    const AotiRunOptions given = aoti::ReadSizedStruct(options, "AotiRunOptions");
    aoti::runner::RunSettings settings = ReadOptions(given);
    if (given.session != nullptr) {
      if (&given.session->session.package() != model->package.get()) {
        aoti::Fail(aoti::ErrorCode::kInvalidArgument, "the session belongs to another load, of ",
                   given.session->label);
      }
      settings.session = &given.session->session.state();
    }
    model->model.Run(settings, {inputs, num_inputs}, {outputs, num_outputs});
  });
}

AotiError* aoti_inspect(const char* path, const AotiLoadOptions* options, char** json) {
  return CatchErrors(TextOrEmpty(path), [&] {
    *Required(json, "json") = nullptr;
    *json = aoti::runner::NewCString(
        aoti::runner::DescribeModel(Required(path, "path"), ReadOptions(options)));
  });
}
