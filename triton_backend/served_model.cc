#include "triton_backend/served_model.h"

#include <memory>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "triton_backend/errors.h"
#include "triton_backend/model_types.h"
#include "triton_backend/parameters.h"
#include "triton_backend/scheduling.h"

namespace aoti::triton {
namespace {

using Json = nlohmann::json;
using Message = std::unique_ptr<api::Message, decltype([](api::Message* message) {
                                  LogIfError(api::TRITONSERVER_MessageDelete(message));
                                })>;

// Triton's instances bound how many runs overlap, and their number may change without a load.
constexpr size_t kMaxInstances = 1024;

Json ReadConfig(api::Model* handle) {
  api::Message* message = nullptr;
  Check(api::TRITONBACKEND_ModelConfig(handle, api::kConfigVersion, &message));
  const Message owner(message);
  const char* text = nullptr;
  size_t size = 0;
  Check(api::TRITONSERVER_MessageSerializeToJson(message, &text, &size));
  return Json::parse(text, text + size);
}

void WriteConfig(api::Model* handle, const Json& config) {
  const std::string text = config.dump();
  api::Message* message = nullptr;
  Check(api::TRITONSERVER_MessageNewFromSerializedJson(&message, text.data(), text.size()));
  const Message owner(message);
  Check(api::TRITONBACKEND_ModelSetConfig(handle, api::kConfigVersion, message));
}

std::optional<int32_t> FirstGpu(const Json& config) {
  for (const Json& group : config.at("instance_group")) {
    if (group.at("kind") == "KIND_GPU" && !group.at("gpus").empty())
      return group["gpus"][0].get<int32_t>();
  }
  return std::nullopt;
}

}  // namespace

ServedModel::ServedModel(api::Model* handle) {
  const char* name = nullptr;
  const char* folder = nullptr;
  uint64_t version = 0;
  int kind = 0;
  bool may_complete = false;
  Check(api::TRITONBACKEND_ModelName(handle, &name));
  Check(api::TRITONBACKEND_ModelVersion(handle, &version));
  Check(api::TRITONBACKEND_ModelRepository(handle, &kind, &folder));
  Check(api::TRITONBACKEND_ModelAutoCompleteConfig(handle, &may_complete));
  Json config = ReadConfig(handle);
  const std::string file = config.value("default_model_filename", "");
  const std::filesystem::path version_folder = std::filesystem::path(folder) / Concat(version);
  path_ = version_folder / (file.empty() ? "model.pt2" : file);

  const Parameters parameters = ReadParameters(config, version_folder);
  if (!parameters.libtorch.empty()) ops_.UseLibtorch(parameters.libtorch);
  for (const std::filesystem::path& library : parameters.op_libraries) ops_.LoadLibrary(library);
  options_ = parameters.load;
  options_.ops = ops_.get();
  options_.max_instances = kMaxInstances;
  options_.label = Concat(name, ':', version);
  Model model = Load(FirstGpu(config));
  for (const std::string& warning : model.warnings()) Warn(warning);

  plan_.has_state = HasState(model);
  plan_.has_sessions = plan_.has_state && !parameters.shares_state;
  if (may_complete) {
    CompleteScheduling(model, plan_.has_sessions, config);
    CompleteTensors(model, config);
  }
  plan_.wiring = Wire(model, config);
  plan_.sequence_patience = SequencePatience(config);
  if (plan_.has_sessions) {
    if (!plan_.sequence_patience) {
      Fail(ErrorCode::kInvalidArgument,
           "config.pbtxt: the model keeps state from run to run, so it needs sequence_batching. "
           "For all clients to share one state, set the parameter shared_state to true");
    }
    const Session trial(model);  // Some models can have none.
  }
  if (may_complete) WriteConfig(handle, config);
  const int32_t device = model.signature().device.device_id;
  executors_.try_emplace(device, std::move(model), plan_);
}

Model ServedModel::Load(std::optional<int32_t> gpu) const {
  LoadOptions options = options_;
  if (gpu) options.device = Concat("cuda:", *gpu);
  return Model(path_, options);
}

Executor& ServedModel::ExecutorFor(api::Instance* instance) {
  api::InstanceKind kind{};
  int32_t gpu = 0;
  Check(api::TRITONBACKEND_ModelInstanceKind(instance, &kind));
  Check(api::TRITONBACKEND_ModelInstanceDeviceId(instance, &gpu));
  const std::scoped_lock lock(mutex_);
  Executor& first = executors_.begin()->second;
  if (kind != api::InstanceKind::kGpu) return first;
  if (first.model().signature().device.device_type == kDLCPU) {
    Fail(ErrorCode::kInvalidArgument,
         "config.pbtxt, instance_group: it has KIND_GPU, but the model was compiled for the CPU");
  }
  const auto found = executors_.find(gpu);
  return found != executors_.end() ? found->second
                                   : executors_.try_emplace(gpu, Load(gpu), plan_).first->second;
}

}  // namespace aoti::triton
