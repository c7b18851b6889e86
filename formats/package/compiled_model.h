// Everything that can be learned about a model without running its code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/bounds/size_rules.h"
#include "formats/elf/elf.h"
#include "formats/package/package.h"
#include "formats/package/weight_files.h"
#include "formats/signature/contract.h"
#include "formats/source/kernel_source.h"
#include "formats/source/source_facts.h"
#include "formats/source/weight_access.h"
#include "formats/source/wrapper_source.h"
#include "schemas/op_calls.h"

namespace aoti::formats {

// The symbol at which a model library looks for its weights.
inline constexpr std::string_view kWeightsSymbol = "_binary_constants_bin_start";

enum class WeightStorage : uint8_t {
  kLibrary,   // In a section of the library; also a model that has no weights.
  kAppended,  // After the end of the library, in the same file.
  kBlob,      // In a file of their own.
  kFiles,     // In a file for each storage, which the package's models may share.
  kAbsent,    // Left out. Only the packaged source can tell this from having none.
};

// Whether the library declares no weights of its own, and must be handed them.
constexpr bool IsHandedOver(WeightStorage storage) {
  return storage == WeightStorage::kFiles || storage == WeightStorage::kAbsent;
}

struct WeightLocation {
  WeightStorage storage = WeightStorage::kLibrary;
  uint64_t offset = 0;  // In the library's file, for kLibrary and kAppended.
  uint64_t bytes = 0;   // Unless they are handed over.
  // PyTorch puts the weights' symbol in a read-only section exactly when the
  // model writes to none of them.
  bool constant = false;
};

// Whether the node file describes the model's calls of custom ops.
enum class NodeCoverage : uint8_t {
  kComplete,
  kNoFile,
  // PyTorch leaves out the calls in run-time constant folding and, in 2.6, those in
  // torch.cond. They are numbered apart from the others, and would run the wrong op.
  kIncomplete,
};

struct CompiledModel {
  // Reads the library's tables and the packaged source. Throws if they are
  // damaged, or if the library is not a model.
  explicit CompiledModel(ModelFiles model_files, EffectLookup effect_of = NoKnownEffect);

  // "cpu" or "cuda", from the metadata or else from the library's imports.
  std::string Device() const;

  bool is_for_cuda() const { return Device().starts_with("cuda"); }

  // Whether it was compiled with use_minimal_arrayref_interface. It then takes every input for
  // contiguous, and checks no stride that depends on a size.
  bool has_arrayref_interface() const {
    return elf.FindDefinition("AOTInductorModelRunMinimalArrayrefInterface") != nullptr;
  }

  // Null where the package does not give one.
  const Signature* signature() const {
    return source && no_signature_reason.empty() ? &source->signature : nullptr;
  }

  // The calls that it makes through the proxy executor.
  const schemas::fb::OpCalls& op_calls() const { return schemas::VerifyOpCalls(op_call_bytes); }

  ModelFiles files;
  ElfFile elf;
  WeightLocation weights;
  std::vector<WeightFile> weight_files;  // For kFiles.
  std::optional<WrapperSource> source;
  std::vector<WeightAccess> weight_access;  // For each of the source's weights.
  uint32_t kernel_checksum = 0;             // The CRC-32 of its kernels' source.
  // Empty if `source` holds a signature; otherwise why there is none.
  std::string no_signature_reason;
  std::optional<Contract> contract;
  bounds::SizeRules size_rules;
  TeamRules team_rules;
  SourceFacts facts;
  std::vector<uint8_t> op_call_bytes;
  NodeCoverage node_coverage = NodeCoverage::kComplete;
};

}  // namespace aoti::formats
