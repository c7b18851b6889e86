// <aoti/c/check.h>, over abi_check.

#include <aoti/c/check.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "abi_check/manifest/manifest_diff.h"
#include "abi_check/model/bridge_check.h"
#include "abi_check/model/dispatcher_check.h"
#include "aoti_runner/c_api/c_error.h"
#include "aoti_runner/model/admission.h"
#include "aoti_runner/options/ops_handle.h"
#include "aoti_runner/options/options.h"
#include "base/newer_pytorch.h"
#include "formats/package/state_plan.h"

namespace aoti::runner {
namespace {

using check::Finding;
using Json = nlohmann::ordered_json;

char* NewJsonString(const Json& json) {
  return NewCString(json.dump(2, ' ', false, Json::error_handler_t::replace));
}

Finding Unreadable(const Error& error) {
  if (error.code() == ErrorCode::kOutOfMemory) throw error;
  if (error.code() == ErrorCode::kNotFound) {
    return {"not_found", error.what(), "correct the path or the model's name"};
  }
  if (error.code() == ErrorCode::kUnsupported) {
    return {"file", error.what(), kNewerPyTorchRemedy};
  }
  return {"file", error.what(),
          "copy the file again, or make it anew with torch._inductor.aoti_compile_and_package"};
}

std::vector<Finding> CheckSelected(const formats::Package& package, const LoadSettings& settings,
                                   const check::Target& target, Json& notes) {
  std::vector<Finding> findings;
  try {
    const formats::CompiledModel model = ReadModel(package, settings);
    findings = FindObstacles(model, settings, target);
    for (const std::string& caveat : FindCaveats(model)) notes.push_back(caveat);
    if (const auto bridged = check::BridgedOperators(model, settings.ops, target);
        !bridged.empty()) {
      notes.push_back(Concat("these would run in libtorch: ", Join(bridged)));
    }
    // ReadModel has verified the other files that a load reads.
    model.files.library.Verify();
    if (model.files.weights_blob) model.files.weights_blob->Verify();
    for (const formats::WeightFile& file : model.weight_files) file.storage.Verify();
    for (const formats::Member& binary : model.files.kernel_binaries) binary.Verify();
  } catch (const Error& error) {
    findings.push_back(Unreadable(error));
  }
  return findings;
}

Json ToJson(const Finding& finding) {
  return {{"kind", finding.kind}, {"message", finding.message}, {"remedy", finding.remedy}};
}

Json CheckPackage(const std::string& path, LoadSettings settings, const check::Target& target) {
  Json model;
  Json findings = Json::array();
  Json notes = Json::array();
  try {
    const formats::Package package = formats::Package::Open(path);
    const std::vector<std::string> names =
        settings.model_name ? std::vector{*settings.model_name} : package.model_names();
    if (names.size() == 1) model = names.front();
    for (const std::string& name : names) {
      settings.model_name = name;
      for (const Finding& finding : CheckSelected(package, settings, target, notes)) {
        findings.push_back(ToJson(finding));
        if (names.size() == 1) continue;
        findings.back()["message"] = Concat(name, ": ", finding.message);
        findings.back()["model"] = name;
      }
    }
    if (names.size() > 1 && findings.empty()) {
      settings.model_name.reset();
      settings.nodes.reset();
      for (const std::string& obstacle :
           formats::PlanState(ReadModels(package, settings)).obstacles) {
        notes.push_back("its models load only one at a time, by name: " + obstacle);
      }
    }
  } catch (const Error& error) {
    findings.push_back(ToJson(Unreadable(error)));
  }
  for (const std::string& note : check::NoteMissingDispatcherOps(settings.ops, target))
    notes.push_back(note);
  return {{"path", path},
          {"model", model},
          {"ok", findings.empty()},
          {"findings", findings},
          {"notes", notes}};
}

Json Diff(const check::Manifest& before, const check::Manifest& after) {
  Json report = {{"breaking", false}, {"changes", Json::array()}};
  for (const auto& [breaking, message] : check::DiffManifests(before, after)) {
    if (breaking) report["breaking"] = true;
    report["changes"].push_back({{"breaking", breaking}, {"message", message}});
  }
  return report;
}

}  // namespace
}  // namespace aoti::runner

using aoti::check::ReadManifest;
using aoti::runner::CatchErrors;
using aoti::runner::NewJsonString;
using aoti::runner::Required;

AotiError* aoti_check(const char* path, const AotiLoadOptions* options, const char* manifest_json,
                      char** json) {
  return CatchErrors("", [&] {
    *Required(json, "json") = nullptr;
    const auto target =
        manifest_json != nullptr ? aoti::check::MakeTarget(ReadManifest(manifest_json)) : nullptr;
    *json = NewJsonString(aoti::runner::CheckPackage(Required(path, "path"),
                                                     aoti::runner::ReadOptions(options),
                                                     target ? *target : aoti::check::Host()));
  });
}

AotiError* aoti_abi_dump(const AotiOps* ops, char** json) {
  return CatchErrors("", [&] {
    *Required(json, "json") = nullptr;
    *json = aoti::runner::NewCString(aoti::check::WriteManifest(
        aoti::check::DescribeHost(ops != nullptr ? ops->registry : aoti::proxy::OpRegistry())));
  });
}

AotiError* aoti_abi_diff(const char* old_json, const char* new_json, char** json) {
  return CatchErrors("", [&] {
    *Required(json, "json") = nullptr;
    const auto before = ReadManifest(Required(old_json, "old_json"), "the old manifest");
    const auto after = ReadManifest(Required(new_json, "new_json"), "the new manifest");
    *json = NewJsonString(aoti::runner::Diff(before, after));
  });
}
