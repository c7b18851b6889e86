#include "schemas/compiled_model.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "schemas/fail.h"
#include "schemas/kernel_source.h"

namespace aoti::schemas {
namespace {

ElfFile ReadLibrary(const Member& library) {
  try {
    ElfFile elf(library);
    if (elf.FindDefinition("AOTInductorModelContainerRun") == nullptr) {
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

// Where the weights lie elsewhere, their symbol marks a placeholder: their size,
// followed for appended ones by a number that the file ends with. Real weights
// are padded to 64 bytes, so they cannot be taken for one.
WeightLocation LocateWeights(const Member& library, const ElfFile& elf) {
  constexpr uint64_t kAppendedAlignment = 16384;
  const Elf64_Sym* start = elf.FindDefinition(kWeightsSymbol);
  const Elf64_Sym* end = elf.FindDefinition("_binary_constants_bin_end");
  if (start == nullptr || end == nullptr) return {};

  WeightLocation location{.bytes = end->st_value - start->st_value,
                          .constant = elf.SectionName(*start) == ".lrodata"};
  const std::optional<uint64_t> offset = elf.FileOffset(start->st_value, location.bytes);
  if (location.bytes == 0 || !offset) return {};
  location.offset = *offset;

  std::array<uint64_t, 2> placeholder{};
  if (location.bytes != 8 && location.bytes != 16) return location;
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

}  // namespace

CompiledModel::CompiledModel(ModelFiles model_files)
    : files(std::move(model_files)),
      elf(ReadLibrary(files.library)),
      weights(LocateWeights(files.library, elf)) {
  if (files.kernel_source) max_team_size = MaxTeamSize(files.kernel_source->ReadAll());
  if (!files.source) {
    no_signature_reason = "the model comes without its generated source";
    return;
  }
  const std::string text = files.source->ReadAll();
  if (!files.kernel_source) max_team_size = MaxTeamSize(text);
  ParsedWrapperSource parsed = ParseWrapperSource(text);
  if (!parsed.source) {
    no_signature_reason =
        Concat("the model's generated source gives no signature (", parsed.reason, ")");
  }
  source = std::move(parsed.source ? parsed.source : parsed.without_signature);
  if (source && !source->weights_included && !source->weights.empty() &&
      weights.storage != WeightStorage::kBlob) {
    weights = {WeightStorage::kAbsent};
  }
}

std::string CompiledModel::Device() const {
  if (!files.metadata.device.empty()) return files.metadata.device;
  const bool uses_cuda = std::ranges::any_of(elf.imports(), [](const ElfImport& import) {
    return import.name == "aoti_torch_create_cuda_stream_guard" ||
           import.name.starts_with("aoti_torch_cuda_") || import.name == "cuLaunchKernel";
  });
  return uses_cuda ? "cuda" : "cpu";
}

}  // namespace aoti::schemas
