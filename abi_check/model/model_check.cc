#include "abi_check/model/model_check.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "abi_check/model/bridge_check.h"
#include "abi_check/model/gpu_check.h"
#include "abi_check/model/host_cpu.h"
#include "abi_check/model/instruction_sets.h"
#include "abi_check/model/link_check.h"
#include "abi_check/model/weights_check.h"
#include "aoti_shim/adapter/symbol_table.h"
#include "aoti_shim/core/device_backend.h"
#include "base/fail.h"
#include "base/newer_pytorch.h"
#include "formats/package/entry_point_names.h"
#include "proxy_executor/plans/op_stub.h"
#include "proxy_executor/plans/op_usage.h"

namespace aoti::check {
namespace {

using formats::CompiledModel;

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
  lacking.erase("INVALID_VEC_ISA");  // Its kernels are scalar.
  std::erase_if(lacking, [&](const std::string& name) {
    if (IsKnownInstructionSet(name)) return platform.instruction_sets.contains(name);
    findings.push_back({"instruction_set",
                        Concat("it needs the instruction set ", name, kFromNewerPyTorch),
                        kNewerPyTorchRemedy});
    return true;
  });
  if (!lacking.empty()) {
    findings.push_back({"instruction_set",
                        Concat("it needs instruction sets that this CPU lacks: ", Join(lacking)),
                        "compile it on a machine with the same CPU features as this one"});
  }
}

void CheckEntryPoints(const CompiledModel& model, std::vector<Finding>& findings) {
  Names missing(formats::entry::kRequired.begin(), formats::entry::kRequired.end());
  for (const Elf64_Sym& symbol : model.elf.symbols().entries) {
    const auto found = missing.find(model.elf.String(symbol.st_name));
    if (symbol.st_shndx != SHN_UNDEF && found != missing.end()) missing.erase(found);
  }
  if (missing.empty()) return;
  findings.push_back({"entry_point", Concat("the library has no ", Join(missing)),
                      "compile the model with PyTorch 2.6 or newer"});
}

// Empty where only each call can tell.
std::optional<DeviceType> DeviceOfEveryOp(const CompiledModel& model) {
  if (!model.is_for_cuda()) return DeviceType::kCpu;
  return model.facts.uses_host_tensors.possibly() ? std::nullopt : std::optional(DeviceType::kCuda);
}

std::string HowToSupply(const schemas::OpSchema& op) {
  // Python packages whose library for the stable ABI defines the ops of their namespace.
  constexpr auto kLibraries = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"torchvision", "_C_stable.so"}, {"torchaudio", "lib/libtorchaudio.so"}});
  for (const auto& [package, file] : kLibraries) {
    if (!op.name.starts_with(Concat(package, "::"))) continue;
    return Concat("pass the file ", package, '/', file, " with --ops; `pip show ", package,
                  "` gives the folder that holds it, and it runs without PyTorch");
  }
  return Concat(
      "if libtorch or a library built on it has the op, name those with --libtorch and --ops; or "
      "else supply it with --ops (`aoti ops stub` writes a start) as: ",
      proxy::CppSignature(op));
}

void CheckCustomOps(const CompiledModel& model, const proxy::OpRegistry& ops, const Target& target,
                    std::vector<Finding>& findings) {
  if (model.node_coverage == formats::NodeCoverage::kNoFile) {
    findings.push_back(
        {"node_file",
         "it calls custom ops, and the node file that describes those calls is missing",
         "keep the .json that PyTorch wrote beside the library, or name it with --nodes or the "
         "load options"});
  } else if (model.node_coverage == formats::NodeCoverage::kIncomplete) {
    findings.push_back(
        {"node_file", "its node file omits some of its calls of custom ops",
         "use the file that was written with this library; if this is it, keep custom ops out of "
         "use_runtime_constant_folding and, with PyTorch 2.6, out of torch.cond"});
  }
  const auto supplier = [&](std::string_view name) {
    const auto supplied = ops.ops().find(name);
    return supplied != ops.ops().end() ? supplied->second.get() : FindBridgedOp(name, ops, target);
  };
  const auto find_schema = [&](std::string_view name) {
    const proxy::Op* op = supplier(name);
    return op != nullptr ? &op->schema : target.FindOp(name);
  };
  const std::optional<DeviceType> device = DeviceOfEveryOp(model);
  const auto runs_on = [&](std::string_view name, DeviceType type) {
    const proxy::Op* op = supplier(name);
    return op != nullptr ? op->RunsOn(type) : target.OpRunsOn(name, type);
  };
  for (const proxy::OpUsage& usage : proxy::CheckOps(model.op_calls(), find_schema)) {
    const std::string& name = usage.schema.name;
    if (usage.status == proxy::OpStatus::kMissing) {
      const std::string why = ops.WhyMissing(name);
      findings.push_back({"op",
                          Concat("the op ", name, " is missing", why.empty() ? "" : ": ", why),
                          HowToSupply(usage.schema)});
    } else if (usage.status == proxy::OpStatus::kMismatched) {
      findings.push_back({"op", Concat("the op ", name, " does not fit: ", usage.reason),
                          Concat("define it as: ", proxy::CppSignature(usage.schema))});
    } else if (usage.status == proxy::OpStatus::kUnsupported) {
      findings.push_back(
          {"op", Concat("the op ", name, " cannot be called: ", usage.reason),
           "change the op to take tensors and plain values, and export the model again"});
    } else if (device && !runs_on(name, *device)) {
      const std::string_view absent = ops.AbsentCudaLibrary(name);
      findings.push_back({"op", Concat("the op ", name, " has no kernel for ", Device{*device}),
                          absent.empty() ? Concat("supply one for that device with --ops, as: ",
                                                  proxy::CppSignature(usage.schema))
                                         : Concat("its library's kernel needs ", absent,
                                                  "; put that file's folder on LD_LIBRARY_PATH")});
    }
  }
}

// Such a model has no check that records its strides. One unknown stride follows from the others,
// but the order of several would be a guess.
void CheckArrayRefStrides(const CompiledModel& model, std::vector<Finding>& findings) {
  if (model.signature() == nullptr || !model.has_arrayref_interface()) return;
  for (const formats::InputSpec& input : model.signature()->inputs()) {
    const auto is_unknown = [](const formats::DimSpec& dim) { return !dim.stride && dim.max > 1; };
    if (std::ranges::count_if(input.dims, is_unknown) < 2) continue;
    findings.push_back({"strides",
                        Concat("the package does not record the strides of its input ", input.name),
                        "compile it without aot_inductor.use_minimal_arrayref_interface"});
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
  } catch (const Error& error) {
    findings.push_back({"file", error.what(), "copy the file again, or compile the model anew"});
  }
  CheckCustomOps(model, ops, target, findings);
  CheckWeights(model, target, findings);
  CheckArrayRefStrides(model, findings);
  return findings;
}

}  // namespace aoti::check
