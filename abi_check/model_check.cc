#include "abi_check/model_check.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "abi_check/gpu_check.h"
#include "abi_check/host_cpu.h"
#include "abi_check/instruction_sets.h"
#include "abi_check/link_check.h"
#include "aoti_shim/core/device_backend.h"
#include "proxy_executor/op_stub.h"
#include "proxy_executor/op_usage.h"
#include "schemas/fail.h"

namespace aoti::check {
namespace {

using schemas::CompiledModel;

// What the loader calls, each after "AOTInductorModelContainer".
constexpr auto kEntryPoints = std::to_array<std::string_view>(
    {"CreateWithDevice", "Delete", "GetNumInputs", "GetNumOutputs", "GetInputName", "GetCallSpec",
     "GetNumConstants", "GetConstantOriginalFQN", "GetConstantFromFolded", "RunConstantFolding"});

void CheckPlatform(const CompiledModel& model, const Platform& platform,
                   std::vector<Finding>& findings) {
  const std::string& system = model.files.metadata.platform;
  if (!system.empty() && system != platform.system) {
    findings.push_back(
        {"platform",
         Concat("it was compiled for ", system, ", and this system is ", platform.system),
         Concat("compile it on ", platform.system)});
  }
  const std::string device = model.Device();
  if (device != "cpu" && !model.is_for_cuda()) {
    findings.push_back({"device",
                        Concat("it was compiled for the device ", device,
                               ", for which this runtime has no back end"),
                        "move the model and its inputs to the CPU or to CUDA before exporting it"});
  }
  if (model.elf.Machine() != platform.machine) {
    findings.push_back({"architecture",
                        Concat("it was compiled for ", model.elf.Machine(),
                               ", and this machine is ", platform.machine),
                        Concat("compile it on ", platform.machine)});
    return;
  }
  Names lacking = RequiredInstructionSets(model);
  std::erase_if(lacking, [&](const std::string& name) {
    return !IsKnownInstructionSet(name) || platform.instruction_sets.contains(name);
  });
  if (!lacking.empty()) {
    findings.push_back({"instruction_set",
                        Concat("it needs instruction sets that this CPU lacks: ", Join(lacking)),
                        "compile it on a machine with the same CPU features as this one"});
  }
}

void CheckEntryPoints(const CompiledModel& model, std::vector<Finding>& findings) {
  constexpr std::string_view kPrefix = "AOTInductorModelContainer";
  Names missing;
  for (const std::string_view suffix : kEntryPoints) missing.insert(Concat(kPrefix, suffix));
  for (const Elf64_Sym& symbol : model.elf.symbols().entries) {
    const auto found = missing.find(model.elf.String(symbol.st_name));
    if (symbol.st_shndx != SHN_UNDEF && found != missing.end()) missing.erase(found);
  }
  if (missing.empty()) return;
  findings.push_back({"entry_point", Concat("the library has no ", Join(missing)),
                      "compile the model with PyTorch 2.6 or newer"});
}

// These have no device in their names, and no CUDA kernel behind them.
void CheckHostOnlyFunctions(const CompiledModel& model, std::vector<Finding>& findings) {
  constexpr auto kHostOnly = std::to_array<std::string_view>(
      {"aoti_torch_index_put_out", "aoti_torch_nonzero", "aoti_torch_repeat_interleave_Tensor",
       "aoti_torch_scatter_out", "aoti_torch_scatter_reduce_out"});
  Names called;
  for (const schemas::ElfImport& import : model.elf.imports()) {
    if (std::ranges::count(kHostOnly, import.name) > 0) called.emplace(import.name);
  }
  if (called.empty()) return;
  findings.push_back({"shim_symbol",
                      Concat("it calls functions that this runtime lacks for cuda: ", Join(called)),
                      "export the model without those operators"});
}

// Empty where only each call can tell.
std::optional<DeviceType> DeviceOfEveryOp(const CompiledModel& model) {
  if (!model.is_for_cuda()) return DeviceType::kCpu;
  return model.may_use_host_tensors ? std::nullopt : std::optional(DeviceType::kCuda);
}

void CheckCustomOps(const CompiledModel& model, const proxy::OpRegistry& ops, const Target& target,
                    std::vector<Finding>& findings) {
  if (model.node_coverage == schemas::NodeCoverage::kNoFile) {
    findings.push_back(
        {"node_file",
         "it calls custom ops, and the node file that describes those calls is missing",
         "keep the .json that PyTorch wrote beside the library, or name it with --nodes or the "
         "load options"});
  } else if (model.node_coverage == schemas::NodeCoverage::kIncomplete) {
    findings.push_back(
        {"node_file", "its node file omits some of its calls of custom ops",
         "use the file that was written with this library; if this is it, keep custom ops out of "
         "use_runtime_constant_folding and, with PyTorch 2.6, out of torch.cond"});
  }
  const auto find_schema = [&](std::string_view name) {
    const auto supplied = ops.ops().find(name);
    return supplied != ops.ops().end() ? &supplied->second->schema : target.FindOp(name);
  };
  const std::optional<DeviceType> device = DeviceOfEveryOp(model);
  const auto runs_on = [&](std::string_view name, DeviceType type) {
    const auto supplied = ops.ops().find(name);
    return supplied != ops.ops().end() ? supplied->second->RunsOn(type)
                                       : target.OpRunsOn(name, type);
  };
  for (const proxy::OpUsage& usage : proxy::CheckOps(model.op_calls(), find_schema)) {
    const std::string& name = usage.schema.name;
    if (usage.status == proxy::OpStatus::kMissing) {
      const std::string_view why = ops.WhyMissing(name);
      findings.push_back({"op",
                          Concat("the op ", name, " is missing", why.empty() ? "" : ": ", why),
                          Concat("supply it with --ops (`aoti ops stub` writes a start) as: ",
                                 proxy::CppSignature(usage.schema))});
    } else if (usage.status == proxy::OpStatus::kMismatched) {
      findings.push_back({"op", Concat("the op ", name, " does not fit: ", usage.reason),
                          Concat("define it as: ", proxy::CppSignature(usage.schema))});
    } else if (usage.status == proxy::OpStatus::kUnsupported) {
      findings.push_back(
          {"op", Concat("the op ", name, " cannot be called: ", usage.reason),
           "change the op to take tensors and plain values, and export the model again"});
    } else if (device && !runs_on(name, *device)) {
      findings.push_back({"op", Concat("the op ", name, " has no kernel for ", Device{*device}),
                          Concat("supply one for that device with --ops, as: ",
                                 proxy::CppSignature(usage.schema))});
    }
  }
}

// A package without weights loads, unless they could never be given to it.
void CheckAbsentWeights(const CompiledModel& model, std::vector<Finding>& findings) {
  constexpr const char* kRemedy = "compile it with aot_inductor.package_constants_in_so=True";
  std::vector<std::string_view> unusable;
  for (const schemas::WeightSpec& weight : model.source->weights) {
    if (!weight.from_folded && (weight.layout != "strided" || !weight.dtype)) {
      unusable.push_back(weight.original_fqn);
    }
  }
  if (!unusable.empty()) {
    findings.push_back({"weights",
                        Concat("its weights are not in the package, and these have a frozen layout "
                               "or a dtype that cannot be given: ",
                               Join(unusable)),
                        kRemedy});
  }
  // They are handed over in a map with std::string keys.
  if (std::ranges::none_of(model.elf.imports(), [](const schemas::ElfImport& import) {
        return import.name.find("__cxx11") != std::string_view::npos;
      })) {
    findings.push_back({"weights",
                        "its weights are not in the package, and cannot be given to a library "
                        "that does not use libstdc++'s C++11 ABI",
                        kRemedy});
  }
}

void CheckWeights(const CompiledModel& model, std::vector<Finding>& findings) {
  if (model.weights.storage == schemas::WeightStorage::kAbsent) CheckAbsentWeights(model, findings);
  if (model.weights.storage != schemas::WeightStorage::kBlob) return;
  if (!model.files.weights_blob) {
    findings.push_back({"weights", "its weights are in a blob, which is missing",
                        "keep the file that ends in _weights.blob beside the library"});
  } else if (model.files.weights_blob->size() != model.weights.bytes) {
    findings.push_back(
        {"weights",
         Concat(model.files.weights_blob->name(), " has ", model.files.weights_blob->size(),
                " bytes, and the model expects ", model.weights.bytes),
         "use the blob that was written with this library"});
  }
}

}  // namespace

std::vector<Finding> CheckModel(const CompiledModel& model, const proxy::OpRegistry& ops,
                                const Target& target, int32_t gpu) {
  std::vector<Finding> findings;
  CheckPlatform(model, target.platform(), findings);
  try {
    CheckEntryPoints(model, findings);
    CheckLinking(model, ops, target, findings);
    if (model.is_for_cuda()) CheckGpu(model, target, gpu, findings);
    if (DeviceOfEveryOp(model) == DeviceType::kCuda) CheckHostOnlyFunctions(model, findings);
  } catch (const Error& error) {
    findings.push_back({"file", error.what(), "copy the file again, or compile the model anew"});
  }
  CheckCustomOps(model, ops, target, findings);
  CheckWeights(model, findings);
  return findings;
}

}  // namespace aoti::check
