#include "abi_check/model_check.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <sstream>
#include <string_view>

#include "abi_check/host_cpu.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/link/torch_imports.h"
#include "aoti_shim/onednn/preload.h"
#include "schemas/fail.h"

namespace aoti::check {
namespace {

using schemas::CompiledModel;

std::string Demangle(std::string_view symbol) {
  const std::string mangled(symbol);
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : mangled;
}

bool IsLibtorchCppSymbol(const schemas::ElfImport& import) {
  if (!import.name.starts_with("_Z") || !import.version.empty()) return false;
  const std::string name = Demangle(import.name);
  for (const std::string_view scope : {"at::", "c10::", "torch::", "caffe2::"}) {
    if (name.starts_with(scope) || name.find(Concat(' ', scope)) != std::string::npos) return true;
  }
  return false;
}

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

void CheckImports(const CompiledModel& model, std::vector<Finding>& findings) {
  std::vector<std::string_view> missing;
  std::vector<std::string> leaked;
  for (const schemas::ElfImport& import : model.elf.imports()) {
    if (import.weak) continue;
    if (IsLibtorchCppSymbol(import)) leaked.push_back(Demangle(import.name));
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
                        "export the model without those operators"});
  }
  if (!leaked.empty()) {
    findings.push_back({Concat("it calls libtorch's C++ symbols: ", Join(leaked, "; ")),
                        "compile it without the options or operators that bring them in"});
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

std::vector<Finding> CheckModel(const CompiledModel& model) {
  std::vector<Finding> findings;
  CheckTarget(model, findings);
  CheckImports(model, findings);
  CheckWeights(model, findings);
  return findings;
}

}  // namespace aoti::check
