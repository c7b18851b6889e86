#include "abi_check/model/weights_check.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>
#include <utility>

#include "aoti_shim/opaque/opaque_layout.h"
#include "base/fail.h"
#include "base/newer_pytorch.h"
#include "formats/package/entry_point_names.h"

namespace aoti::check {
namespace {

using formats::CompiledModel;
using formats::WeightSpec;
using formats::WeightStorage;

constexpr const char* kEmbedThem = "compile it with aot_inductor.package_constants_in_so=True";

// A package without weights loads, unless they could never be given to it.
void CheckAbsentWeights(const CompiledModel& model, std::vector<Finding>& findings) {
  std::vector<std::string_view> unusable;
  for (const formats::WeightSpec& weight : model.source->weights) {
    if (!weight.from_folded && (weight.layout != "strided" || !weight.dtype)) {
      unusable.push_back(weight.original_fqn);
    }
  }
  if (!unusable.empty()) {
    findings.push_back({"weights",
                        Concat("its weights are not in the package, and these have a frozen layout "
                               "or a dtype that cannot be given: ",
                               Join(unusable)),
                        kEmbedThem});
  }
  // Versions between 2.6 and 2.9 would copy each weight for every instance.
  if (model.elf.FindDefinition(formats::entry::kRunUnlocked) != nullptr &&
      model.elf.FindDefinition(formats::entry::kBorrowConstants) == nullptr) {
    findings.push_back(
        {"weights",
         "its weights are not in the package, and it cannot share those that it is given",
         Concat("compile it with PyTorch 2.9 or newer, or ", kEmbedThem)});
  }
  // They are handed over in a map with std::string keys.
  if (std::ranges::none_of(model.elf.imports(), [](const formats::ElfImport& import) {
        return import.name.find("__cxx11") != std::string_view::npos;
      })) {
    findings.push_back({"weights",
                        "its weights are not in the package, and cannot be given to a library "
                        "that does not use libstdc++'s C++11 ABI",
                        kEmbedThem});
  }
}

// PyTorch folds a buffer though the model writes to it. That is right only if all that folding
// makes of it is one copy, which then takes its place.
void CheckFoldedState(const CompiledModel& model, std::vector<Finding>& findings) {
  const std::vector<WeightSpec>& weights = model.source->weights;
  std::set<std::string_view> written;
  for (size_t i = 0; i < weights.size(); ++i) {
    if (model.weight_access[i].is_written) written.insert(weights[i].name);
  }
  for (size_t i = 0; i < weights.size() && !written.empty(); ++i) {
    const size_t reads = model.weight_access[i].folding_reads;
    if ((reads > 0 && written.contains(weights[i].name)) ||
        (reads > 1 && written.contains("_FOLDED_CONST_" + weights[i].name))) {
      findings.push_back({"weights",
                          Concat("it writes to its buffer ", weights[i].original_fqn,
                                 ", and would go on reading constants that were folded from it"),
                          "compile it without aot_inductor.use_runtime_constant_folding"});
      return;
    }
  }
}

void CheckBlob(const CompiledModel& model, std::vector<Finding>& findings) {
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

// Reads a frozen weight's layout as the loader will.
std::optional<Finding> CheckLayout(const WeightSpec& weight, const Target& target) {
  if (weight.layout == "strided") return std::nullopt;
  if (weight.layout != "_mkldnn") {
    return Finding{"weights",
                   Concat("its weight ", weight.original_fqn, " has the layout ", weight.layout),
                   "export the model with dense weights"};
  }
  try {
    const shim::opaque::OpaqueLayout layout(weight.opaque_metadata,
                                            weight.dtype.value_or(DType{-1}), weight.shape);
    layout.CheckFits(weight.bytes);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kOutOfMemory) throw;
    return Finding{"weights", error.what(), Concat(kNewerPyTorchRemedy, ", or without freezing")};
  }
  const AbiVersion runtime = target.runtime_abi();
  if (runtime.major == 1 && runtime.minor == 0 &&
      shim::opaque::HasRankFirst(weight.opaque_metadata)) {
    return Finding{
        "weights",
        "its frozen weights are from a newer PyTorch than the target's runtime, 1.0, reads",
        "upgrade that runtime, or compile the model without freezing"};
  }
  return std::nullopt;
}

void CheckPackagedWeights(const CompiledModel& model, const Target& target,
                          std::vector<Finding>& findings) {
  for (const WeightSpec& weight : model.source->weights) {
    if (weight.from_folded) continue;
    if (weight.bytes > model.weights.bytes) {
      findings.push_back(
          {"weights",
           Concat("its weight ", weight.original_fqn, " is not where PyTorch puts weights",
                  kFromNewerPyTorch),
           Concat(kNewerPyTorchRemedy, ", and with aot_inductor.use_consts_asm_build=True")});
      return;
    }
    if (std::optional<Finding> finding = CheckLayout(weight, target)) {
      findings.push_back(*std::move(finding));
      return;  // The others would only repeat it.
    }
  }
}

}  // namespace

void CheckWeights(const CompiledModel& model, const Target& target,
                  std::vector<Finding>& findings) {
  if (model.source) CheckFoldedState(model, findings);
  const AbiVersion runtime = target.runtime_abi();
  if (model.weights.storage == WeightStorage::kFiles && runtime.major == 1 && runtime.minor < 4) {
    findings.push_back({"weights", "the target's runtime does not read pickle_weights",
                        Concat("upgrade that runtime, or ", kEmbedThem)});
  }
  if (formats::IsHandedOver(model.weights.storage)) return CheckAbsentWeights(model, findings);
  if (model.weights.storage == WeightStorage::kBlob) CheckBlob(model, findings);
  if (model.source) CheckPackagedWeights(model, target, findings);
}

}  // namespace aoti::check
