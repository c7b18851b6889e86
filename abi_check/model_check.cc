#include "abi_check/model_check.h"

#include <sstream>
#include <string_view>

#include "abi_check/host_cpu.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/link/torch_imports.h"
#include "aoti_shim/onednn/preload.h"
#include "proxy_executor/op_stub.h"
#include "proxy_executor/op_usage.h"
#include "schemas/fail.h"

namespace aoti::check {
namespace {

using schemas::CompiledModel;

void CheckTarget(const CompiledModel& model, std::vector<Finding>& findings) {
  if (model.elf.Machine() != HostMachine()) {
    findings.push_back({Concat("it was compiled for ", model.elf.Machine(),
                               ", and this machine is ", HostMachine()),
                        Concat("compile it on ", HostMachine())});
  }
  if (!shim::HasBackend(shim::ParseDevice(model.Device()).type)) {
    findings.push_back({Concat("it was compiled for the device ", model.Device(),
                               ", for which this runtime has no back end"),
                        "move the model and its inputs to the CPU before exporting it"});
  }
  std::vector<std::string> lacking;
  std::istringstream words(model.files.metadata.cpu_isa);
  for (std::string word; words >> word;) {
    if (HostLacksInstructionSet(word)) lacking.push_back(word);
  }
  if (!lacking.empty()) {
    findings.push_back({Concat("it needs instruction sets that this CPU lacks: ", Join(lacking)),
                        "compile it on a machine with the same CPU features as this one"});
  }
}

void CheckImports(const CompiledModel& model, const proxy::OpRegistry& ops,
                  std::vector<Finding>& findings) {
  std::vector<std::string_view> missing;
  const std::vector<std::string> leaked = shim::LibtorchCppImports(model.elf);
  for (const schemas::ElfImport& import : model.elf.imports()) {
    if (import.weak || ops.FindShimFunction(import.name) != nullptr) continue;
    if (!shim::IsTorchFunction(import.name)) continue;
    try {
      if (shim::ResolveTorchImport(import.name) == nullptr) missing.push_back(import.name);
      shim::onednn::PreloadKernelsFor(import.name);
    } catch (const Error& error) {
      if (!findings.empty() && findings.back().message == error.what()) continue;
      findings.push_back({error.what(), "restore the file from a complete installation"});
    }
  }
  if (!missing.empty()) {
    findings.push_back({Concat("it calls functions that this runtime lacks: ", Join(missing)),
                        "pass the library that defines them with --ops, or export the model "
                        "without those operators"});
  }
  if (!leaked.empty()) {
    findings.push_back({Concat("it calls libtorch's C++ symbols: ", Join(leaked, "; ")),
                        "compile it without the options or operators that bring them in"});
  }
}

void CheckCustomOps(const CompiledModel& model, const proxy::OpRegistry& ops,
                    std::vector<Finding>& findings) {
  if (model.node_coverage == schemas::NodeCoverage::kNoFile) {
    findings.push_back(
        {"it calls custom ops, and the node file that describes those calls is missing",
         "keep the .json that PyTorch wrote beside the library, or name it with --nodes or the "
         "load options"});
  } else if (model.node_coverage == schemas::NodeCoverage::kIncomplete) {
    findings.push_back(
        {"its node file omits some of its calls of custom ops",
         "use the file that was written with this library; if this is it, keep custom ops out of "
         "use_runtime_constant_folding and, with PyTorch 2.6, out of torch.cond"});
  }
  for (const proxy::OpUsage& usage : proxy::CheckOps(model.op_calls(), ops)) {
    const std::string& name = usage.schema.name;
    if (usage.status == proxy::OpStatus::kMissing) {
      const std::string_view why = ops.WhyMissing(name);
      findings.push_back({Concat("the op ", name, " is missing", why.empty() ? "" : ": ", why),
                          Concat("supply it with --ops (`aoti ops stub` writes a start) as: ",
                                 proxy::CppSignature(usage.schema))});
    } else if (usage.status == proxy::OpStatus::kMismatched) {
      findings.push_back({Concat("the op ", name, " does not fit: ", usage.reason),
                          Concat("define it as: ", proxy::CppSignature(usage.schema))});
    } else if (usage.status == proxy::OpStatus::kUnsupported) {
      findings.push_back(
          {Concat("the op ", name, " cannot be called: ", usage.reason),
           "change the op to take tensors and plain values, and export the model again"});
    }
  }
}

void CheckWeights(const CompiledModel& model, std::vector<Finding>& findings) {
  if (model.weights.storage == schemas::WeightStorage::kAbsent) {
    std::vector<std::string_view> names;
    for (const schemas::WeightSpec& weight : model.source->weights) {
      if (!weight.from_folded) names.push_back(weight.original_fqn);
    }
    findings.push_back({Concat("its weights are not in the package: ", Join(names)),
                        "compile it with aot_inductor.package_constants_in_so=True"});
  }
  if (model.weights.storage != schemas::WeightStorage::kBlob) return;
  if (!model.files.weights_blob) {
    findings.push_back({"its weights are in a blob, which is missing",
                        "keep the file that ends in _weights.blob beside the library"});
  } else if (model.files.weights_blob->size() != model.weights.bytes) {
    findings.push_back(
        {Concat(model.files.weights_blob->name(), " has ", model.files.weights_blob->size(),
                " bytes, and the model expects ", model.weights.bytes),
         "use the blob that was written with this library"});
  }
}

}  // namespace

std::vector<Finding> CheckModel(const CompiledModel& model, const proxy::OpRegistry& ops) {
  std::vector<Finding> findings;
  CheckTarget(model, findings);
  CheckImports(model, ops, findings);
  CheckCustomOps(model, ops, findings);
  CheckWeights(model, findings);
  return findings;
}

}  // namespace aoti::check
