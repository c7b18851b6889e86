// <aoti/c/tuning.h>, over the shim's tuner.

#include <aoti/c/tuning.h>

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "abi_check/model/host_cpu.h"
#include "aoti_runner/c_api/c_error.h"
#include "aoti_runner/c_api/handles.h"
#include "aoti_runner/model/tuning.h"
#include "aoti_runner/options/options.h"
#include "aoti_shim/tuning/tuner.h"
#include "base/fail.h"
#include "formats/tensors/file.h"

namespace aoti::runner {
namespace {

namespace tuning = shim::tuning;
using Json = nlohmann::ordered_json;

tuning::TuningResult TuneModel(Model& model, const TuneSettings& settings, DLPackInputs inputs) {
  if (model.signature().device.device_type != kDLCPU) {
    Fail(ErrorCode::kUnsupported,
         "there is nothing to tune in a CUDA model: cuBLAS and cuDNN choose their own kernels");
  }
  const auto run_model = [&](tuning::Chooser& chooser) {
    RunSettings run;
    run.num_threads = settings.num_threads;
    run.chooser = &chooser;
    std::vector<DLManagedTensorVersioned*> outputs(model.signature().num_outputs);
    model.Run(run, inputs, outputs);
    for (DLManagedTensorVersioned* output : outputs) {
      if (output != nullptr) output->deleter(output);
    }
  };
  return tuning::Tune(run_model, settings.seconds);
}

const std::string& WinnerName(const tuning::TunedSite& site) {
  return site.contest.entrants()[site.contest.Winner()].name;
}

tuning::SiteMap<std::string> MergedChoices(const Model& model, const tuning::TuningResult& result) {
  tuning::SiteMap<std::string> choices;
  if (model.tuning() != nullptr) choices = model.tuning()->names();
  for (const tuning::TunedSite& site : result.sites) choices[site.id] = WinnerName(site);
  return choices;
}

Json ToJson(const tuning::Entrant& entrant) {
  Json json;
  json["name"] = entrant.name;
  json["description"] = entrant.description;
  json["seconds"] = entrant.samples.size() > 0 ? Json(entrant.samples.Median()) : Json();
  json["samples"] = entrant.samples.size();
  json["error"] = entrant.error ? Json(*entrant.error) : Json();
  return json;
}

Json ToJson(const tuning::TunedSite& site) {
  Json json;
  json["op"] = site.id.op;
  json["label"] = site.label;
  json["key"] = site.id.key;
  json["threads"] = site.id.threads;
  json["calls"] = site.calls;
  json["default"] = site.contest.entrants().front().name;
  json["winner"] = WinnerName(site);
  for (const tuning::Entrant& entrant : site.contest.entrants()) {
    json["candidates"].push_back(ToJson(entrant));
  }
  return json;
}

std::string Report(const tuning::TuningResult& result) {
  Json json;
  json["cpu"] = check::HostCpuModel();
  json["default_seconds"] = result.default_seconds;
  json["tuned_seconds"] = result.tuned_seconds;
  json["sites"] = Json::array();
  for (const tuning::TunedSite& site : result.sites) json["sites"].push_back(ToJson(site));
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

std::string TuneAndSave(Model& model, const TuneSettings& settings, DLPackInputs inputs) {
  if (settings.output_path) io::CheckReplaceable(*settings.output_path);
  const tuning::TuningResult result = TuneModel(model, settings, inputs);
  if (settings.output_path) SaveTuning(*settings.output_path, MergedChoices(model, result));
  return Report(result);
}

}  // namespace
}  // namespace aoti::runner

AotiError* aoti_model_tune(AotiModel* model, const AotiTuneOptions* options,
                           const DLManagedTensorVersioned* const* inputs, size_t num_inputs,
                           char** json) {
  namespace runner = aoti::runner;
  return runner::CatchErrors(aoti::runner::LabelOf(model), [&] {
    *runner::Required(json, "json") = nullptr;
    if (num_inputs > 0) runner::Required(inputs, "inputs");
    *json =
        runner::NewCString(runner::TuneAndSave(runner::Required(model, "model")->model,
                                               runner::ReadOptions(options), {inputs, num_inputs}));
  });
}
