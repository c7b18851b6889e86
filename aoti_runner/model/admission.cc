#include "aoti_runner/model/admission.h"

#include <algorithm>
#include <span>

#include "abi_check/model/gpu_check.h"
#include "abi_check/model/model_check.h"
#include "aoti_runner/model/int4_packing.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/cuda/client.h"
#include "base/fail.h"
#include "base/ledger.h"
#include "base/source_text.h"

namespace aoti::runner {
namespace {

using check::Finding;

// A graph repeats the device's work at fixed addresses, and none of the host's.
std::string ObstacleToGraph(const formats::CompiledModel& model) {
  if (model.signature() == nullptr) return model.no_signature_reason;
  for (const formats::InputSpec& input : model.signature()->inputs()) {
    if (!std::ranges::all_of(input.dims, &formats::DimSpec::fixed)) {
      return Concat("the input ", input.name, " has a dynamic size");
    }
  }
  if (model.facts.uses_host_tensors.possibly()) return "some of its tensors are on the CPU";
  if (model.elf.Imports("aoti_torch_cuda_randint_low_out")) return "it draws random numbers";
  // Such a model refuses to be captured, and this is how it asks. So does the code for graphs of
  // its own, which we never enter.
  if (model.elf.Imports("cudaStreamIsCapturing") &&
      !model.elf.Imports("aoti_torch_create_cuda_graph")) {
    return "it uses several streams";
  }
  for (const formats::ElfImport& import : model.elf.imports()) {
    // These wait, to learn a size or to check their indices.
    for (const std::string_view part : {"_item_", "nonzero", "masked_select", "repeat_interleave",
                                        "_index_", "scatter", "embedding_bag", "grouped_mm"}) {
      if (import.name.starts_with("aoti_torch_") && Contains(import.name, part))
        return "it reads values back from the GPU";
    }
  }
  return "";
}

// PyTorch 2.6 compiles no input checks by default. Where there are some, their
// messages are in the library, whose weights need not be searched.
bool HasOwnInputChecks(const formats::CompiledModel& compiled) {
  const uint64_t mapped_end = compiled.elf.MappedEnd();
  const auto has_message = [&](uint64_t begin, uint64_t end) {
    if (begin >= end) return false;
    std::string bytes(end - begin, '\0');
    compiled.files.library.Read(begin, std::as_writable_bytes(std::span(bytes)));
    return Contains(bytes, "unmatched dtype") || Contains(bytes, "AOTI_RUNTIME_CHECK_INPUTS");
  };
  const formats::WeightLocation& weights = compiled.weights;
  if (weights.storage != formats::WeightStorage::kLibrary) return has_message(0, mapped_end);
  return has_message(0, weights.offset) || has_message(weights.offset + weights.bytes, mapped_end);
}

bool CannotBeChecked(const formats::CompiledModel& model) {
  return model.signature() == nullptr && !model.size_rules.checks_untyped_inputs &&
         !HasOwnInputChecks(model);
}

bool AsksForAnotherDevice(const formats::CompiledModel& model, const LoadSettings& settings) {
  return settings.device && !model.Device().starts_with(Concat(Device{settings.device->type}));
}

std::vector<std::string> WeightCaveats(const formats::CompiledModel& model) {
  if (model.weights.storage == formats::WeightStorage::kAbsent) {
    return {Concat("the weights of ", model.files.name,
                   " are not in the package; give them before it runs, as with --weights")};
  }
  if (model.source) return {};
  if (model.weights.bytes == 0) {
    return {
        "it holds no weights, and only its .pt2 package tells whether some were left out; if so, "
        "it will not load"};
  }
  if (model.elf.Imports("aoti_torch_layout__mkldnn")) {
    return {"the layouts of its frozen weights can be checked only in its .pt2 package"};
  }
  return {};
}

void RequireNone(const std::vector<Finding>& findings, const formats::CompiledModel& model,
                 ErrorCode code) {
  if (findings.empty()) return;
  model.files.library.Verify();  // A wrong checksum is the better explanation.
  std::string report;
  for (const Finding& finding : findings) {
    report += Concat("\n  - ", finding.message, "\n    remedy: ", finding.remedy);
  }
  Fail(code, "this model cannot run here:", report);
}

}  // namespace

std::vector<Finding> FindObstacles(const formats::CompiledModel& model,
                                   const LoadSettings& settings, const check::Target& target) {
  std::vector<Finding> findings = check::CheckModel(model, settings.ops, target, settings.gpu());
  if (AsksForAnotherDevice(model, settings)) {
    findings.push_back({"device",
                        Concat("the model was compiled for ", model.Device(),
                               " and cannot be loaded on ", settings.device.value_or(Device())),
                        "leave the device unset, or compile the model for that one"});
  }
  if (settings.fallback_checks && CannotBeChecked(model)) {
    findings.push_back(
        {"option",
         Concat("its inputs cannot be checked, and a wrong one could corrupt memory: ",
                model.no_signature_reason),
         "compile it with a later PyTorch; or, to answer for the inputs yourself, pass "
         "--no-input-checks, fallback_checks=False or AOTI_LOAD_NO_FALLBACK_CHECKS"});
  }
  if (settings.precision != shim::Precision::kExact && model.is_for_cuda()) {
    findings.push_back({"option", "only a CPU model's weights can be rounded to another precision",
                        "load it without that option"});
  }
  const std::string obstacle =
      settings.cuda_graph && model.is_for_cuda() ? ObstacleToGraph(model) : "";
  if (!obstacle.empty()) {
    findings.push_back(
        {"option", "it cannot run as a CUDA graph: " + obstacle, "load it without that option"});
  }
  return findings;
}

std::string DescribeMissingSignature(const formats::CompiledModel& model,
                                     const LoadSettings& settings) {
  const std::string unknown = model.no_signature_reason + ", so its input types are unknown; ";
  if (!settings.fallback_checks || CannotBeChecked(model))
    return unknown + "inputs are not checked";
  if (model.size_rules.checks_untyped_inputs) {
    return unknown + "inputs are checked against what its kernels read";
  }
  return unknown +
         "inputs get only the model's own checks, which refuse size 1 on a dynamic dimension";
}

std::vector<std::string> FindCaveats(const formats::CompiledModel& model) {
  std::vector<std::string> caveats = WeightCaveats(model);
  if (!Int4LayoutOf(model)) {
    caveats.emplace_back(
        "it does not say which processor its int4 weights were packed on; unless their values show "
        "that, it will not run");
  }
  if (model.size_rules.is_partial && !model.contract && model.signature() != nullptr) {
    caveats.emplace_back(
        "some of its kernels cannot be checked against the sizes of a call; aoti_runner.export "
        "records which sizes they are right for");
  }
  return caveats;
}

Device RequireLoadable(const formats::CompiledModel& model, const LoadSettings& settings) {
  const timing::Region verifying(timing::Phase::kVerify);
  std::vector<Finding> findings = FindObstacles(model, settings);
  const bool is_callers_fault = findings.size() == 1 && AsksForAnotherDevice(model, settings);
  RequireNone(findings, model,
              is_callers_fault ? ErrorCode::kInvalidArgument : ErrorCode::kUnsupported);
  if (!model.is_for_cuda()) return {};
  if (settings.gpu() >= 0) return {DeviceType::kCuda, settings.gpu()};
  // Some GPU suits it, but that may not be the current one.
  const int32_t current = shim::cuda::LoadLibrary().CurrentDevice();
  check::CheckGpu(model, check::Host(), current, findings);
  RequireNone(findings, model, ErrorCode::kUnsupported);
  return {DeviceType::kCuda, current};
}

}  // namespace aoti::runner
