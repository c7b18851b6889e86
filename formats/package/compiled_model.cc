#include "formats/package/compiled_model.h"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "base/fail.h"
#include "base/newer_pytorch.h"
#include "base/source_text.h"
#include "formats/package/entry_point_names.h"

namespace aoti::formats {
namespace {

ElfFile ReadLibrary(const Member& library) {
  try {
    ElfFile elf(library);
    if (elf.FindDefinition(entry::kRun) == nullptr) {
      Fail(ErrorCode::kBadFormat,
           "this shared library is not an AOTInductor model; make one with "
           "torch._inductor.aoti_compile_and_package");
    }
    return elf;
  } catch (const Error&) {
    library.Verify();  // A wrong checksum is the better explanation.
    throw;
  }
}

uint64_t TotalBytes(const std::vector<WeightSpec>& weights) {
  uint64_t total = 0;
  for (const WeightSpec& weight : weights) total += weight.from_folded ? 0 : weight.bytes;
  return total;
}

// Where the weights lie elsewhere, their symbol marks a placeholder: their size,
// followed for appended ones by a number that the file ends with. Real weights
// are padded to 64 bytes unless they are all on a GPU; only the source then tells the two apart.
WeightLocation LocateWeights(const Member& library, const ElfFile& elf,
                             const std::optional<WrapperSource>& source) {
  constexpr uint64_t kAppendedAlignment = 16384;
  const Elf64_Sym* start = elf.FindDefinition(kWeightsSymbol);
  const Elf64_Sym* end = elf.FindDefinition("_binary_constants_bin_end");
  if (start == nullptr) return {};

  // Without use_consts_asm_build they are a C++ array, which has a size and no symbol at its end.
  WeightLocation location{
      .bytes = end != nullptr ? end->st_value - start->st_value : start->st_size,
      .constant = elf.SectionName(*start) == ".lrodata"};
  const std::optional<uint64_t> offset = elf.FileOffset(start->st_value, location.bytes);
  if (location.bytes == 0 || !offset) return {};
  location.offset = *offset;

  std::array<uint64_t, 2> placeholder{};
  if (location.bytes != 8 && location.bytes != 16) return location;
  if (source && source->weights_included && TotalBytes(source->weights) == location.bytes) {
    return location;
  }
  library.Read(*offset, std::as_writable_bytes(std::span(placeholder)).first(location.bytes));
  if (location.bytes == 8) return {WeightStorage::kBlob, 0, placeholder[0], location.constant};

  location = {WeightStorage::kAppended, library.size() - placeholder[0], placeholder[0],
              location.constant};
  uint64_t last_word = 0;
  library.Read(library.size() - sizeof(last_word),
               std::as_writable_bytes(std::span(&last_word, 1)));
  if (location.bytes > library.size() - elf.MappedEnd() || location.bytes < sizeof(last_word) ||
      location.offset % kAppendedAlignment != 0 || last_word != placeholder[1]) {
    library.Verify();
    Fail(ErrorCode::kBadFormat, "the library is truncated or was stripped: the ", location.bytes,
         " bytes of weights that were appended to it are not at its end");
  }
  return location;
}

void ReadWeights(CompiledModel& model, std::string_view text, EffectLookup effect_of) {
  model.weights = LocateWeights(model.files.library, model.elf, model.source);
  if (!model.source) return;
  const std::vector<WeightSpec>& specs = model.source->weights;
  if (!model.source->weights_included && !specs.empty() &&
      model.weights.storage != WeightStorage::kBlob) {
    model.weight_files = FindWeightFiles(model.files, specs);
    // PyTorch picks the section in the same way when it holds only a placeholder.
    const Elf64_Sym* placeholder = model.elf.FindDefinition(kWeightsSymbol);
    model.weights = {
        .storage = model.weight_files.empty() ? WeightStorage::kAbsent : WeightStorage::kFiles,
        .constant = placeholder != nullptr && model.elf.SectionName(*placeholder) == ".lrodata"};
  }
  model.weight_access = FindWeightAccess(text, specs, !model.weights.constant, effect_of);
}

std::vector<ExportedFunction> ExportedFunctions(const ElfFile& elf) {
  std::vector<ExportedFunction> functions;
  for (const Elf64_Sym& symbol : elf.symbols().entries) {
    if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    functions.push_back({elf.String(symbol.st_name), symbol.st_value, symbol.st_size});
  }
  return functions;
}

void ReadSource(CompiledModel& model, std::string_view text, EffectLookup effect_of) {
  if (!model.files.source) {
    model.no_signature_reason = "the model comes without its generated source";
    return;
  }
  ParsedWrapperSource parsed = ParseWrapperSource(text, effect_of);
  if (!parsed.source) {
    // Versions after 2.6 write those checks, and keep the kernels in a file of their own.
    const bool is_oldest = !model.files.kernel_source && !model.facts.checks_own_inputs.possibly();
    model.no_signature_reason = Concat("the model's generated source gives no signature (",
                                       parsed.reason, is_oldest ? "" : kFromNewerPyTorch, ")");
  }
  model.source = std::move(parsed.source ? parsed.source : parsed.without_signature);
}

std::optional<Contract> ReadContract(const std::optional<Member>& file) {
  if (!file) return std::nullopt;
  try {
    return Contract::Parse(file->ReadAll(kMaxContractBytes));
  } catch (const Error&) {
    RethrowWithContext(file->name());
  }
}

void ReadSizeRules(CompiledModel& model, const bounds::ModelSource& text) {
  WrapperSource* const source = model.source ? &*model.source : nullptr;
  const Contract* const contract = model.contract ? &*model.contract : nullptr;
  if (model.signature() != nullptr) {
    if (contract != nullptr) source->signature = contract->Amend(source->signature);
    model.size_rules = bounds::ReadSizeRules(text, contract, *source);
    return;
  }
  // A model's own checks know its inputs better than its kernels do.
  const bool has_checks = model.facts.checks_own_inputs.certainly();
  model.size_rules =
      bounds::ReadSizeRulesWithoutSignature(text, contract, has_checks ? nullptr : source);
}

// The source names the device of each tensor that the code makes, and the signature of each input.
Fact UsesHostTensors(Fact in_code, const Signature* signature) {
  if (in_code.possibly()) return in_code;
  return signature != nullptr ? Fact(std::ranges::any_of(signature->inputs(), &InputSpec::on_host))
                              : Fact();
}

void ReadNodes(CompiledModel& model) {
  const bool calls_ops = model.elf.Imports("aoti_torch_proxy_executor_call_function");
  const std::optional<Member>& file = model.files.nodes;
  try {
    model.op_call_bytes = schemas::TranslateNodeFile(
        calls_ops && file ? file->ReadAll(schemas::kMaxNodeFileBytes) : R"({"nodes": []})");
  } catch (const Error&) {
    RethrowWithContext(file ? file->name() : "");
  }
  if (!calls_ops) return;

  // Where the source does not give the count, each call is still compared with its node when made.
  if (!file) {
    model.node_coverage = NodeCoverage::kNoFile;
  } else if (model.facts.proxy_calls > model.op_calls().nodes()->size()) {
    model.node_coverage = NodeCoverage::kIncomplete;
  }
}

}  // namespace

CompiledModel::CompiledModel(ModelFiles model_files, EffectLookup effect_of)
    : files(std::move(model_files)), elf(ReadLibrary(files.library)) {
  const std::string text = files.source ? files.source->ReadAll() : "";
  const std::string kernel_text = files.kernel_source ? files.kernel_source->ReadAll() : "";
  const std::string_view kernels = files.kernel_source ? kernel_text : text;
  team_rules = TeamRules(kernels, ExportedFunctions(elf));
  GeneratedSource generated;
  if (files.source) generated.wrapper = text;
  if (files.kernel_source) generated.kernel_file = kernel_text;
  facts = ReadSourceFacts(generated, is_for_cuda());
  contract = ReadContract(files.contract);
  ReadSource(*this, text, effect_of);
  ReadSizeRules(*this, {text, kernels});
  ReadWeights(*this, text, effect_of);
  // The commands that follow name the folders of one compilation.
  kernel_checksum = libdeflate_crc32(0, kernels.data(),
                                     std::min(kernels.size(), Find(kernels, "\n// Compile cmd\n")));
  ReadNodes(*this);
  facts.uses_host_tensors = UsesHostTensors(facts.uses_host_tensors, signature());
}

std::string CompiledModel::Device() const {
  if (!files.metadata.device.empty()) return files.metadata.device;
  const bool uses_cuda = std::ranges::any_of(elf.imports(), [](const ElfImport& import) {
    return import.name == "aoti_torch_create_cuda_stream_guard" ||
           import.name.starts_with("aoti_torch_cuda_") || import.name == "cuLaunchKernel";
  });
  return uses_cuda ? "cuda" : "cpu";
}

}  // namespace aoti::formats
