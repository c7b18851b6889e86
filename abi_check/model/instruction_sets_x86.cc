#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <sstream>
#include <utility>
#include <vector>

#include "abi_check/model/instruction_sets.h"
#include "abi_check/x86/x86_code.h"
#include "base/source_text.h"

namespace aoti::check {
namespace {

using Clue = std::pair<std::string_view, std::string_view>;

constexpr auto kCompilerFlags = std::to_array<Clue>({{" -mavx2 ", "AVX2"},
                                                     {" -mavx512f ", "AVX512"},
                                                     {" -mavx512vnni ", "AVX512_VNNI"},
                                                     {" -mamx-tile ", "AMX_TILE"}});

// SLEEF names a function by its element type and lane count: Sleef_expf16_u10.
constexpr auto kSleefWidths =
    std::to_array<Clue>({{"f8", "AVX2"}, {"d4", "AVX2"}, {"f16", "AVX512"}, {"d8", "AVX512"}});

void AddFromCompileCommand(std::string_view command, Names& names) {
  for (const auto& [flag, name] : kCompilerFlags) {
    if (Contains(command, flag)) names.emplace(name);
  }
}

void AddFromSleefImports(const formats::ElfFile& elf, Names& names) {
  constexpr std::string_view kPrefix = "Sleef_";
  for (const formats::ElfImport& import : elf.imports()) {
    if (!import.name.starts_with(kPrefix)) continue;
    const std::string_view function = import.name.substr(0, import.name.find('_', kPrefix.size()));
    for (const auto& [width, name] : kSleefWidths) {
      if (function.ends_with(width)) names.emplace(name);
    }
  }
}

// PyTorch compiles with -march=native, so even a model whose kernels are scalar or use AVX2 can
// hold AVX-512 instructions. Each exported function marks where an instruction starts.
bool CodeUsesAvx512(const formats::CompiledModel& model) {
  std::vector<uint64_t> starts;
  for (const Elf64_Sym& symbol : model.elf.symbols().entries) {
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && model.elf.SectionName(symbol) == ".text") {
      starts.insert(starts.end(), {symbol.st_value, symbol.st_value + symbol.st_size});
    }
  }
  if (starts.empty()) return false;
  std::ranges::sort(starts);
  constexpr uint64_t kMaxCodeBytes = uint64_t{256} << 20;
  const uint64_t size = starts.back() - starts.front();
  const std::optional<uint64_t> offset = model.elf.FileOffset(starts.front(), size);
  if (!offset || size > kMaxCodeBytes) return false;
  std::vector<uint8_t> code(size);
  model.files.library.Read(*offset, std::as_writable_bytes(std::span(code)));
  return std::ranges::adjacent_find(starts, [&](uint64_t begin, uint64_t end) {
           return HasAvx512Instruction(std::span(code).subspan(begin - starts[0], end - begin));
         }) != starts.end();
}

}  // namespace

Names DeclaredInstructionSets(const formats::CompiledModel& model) {
  Names names;
  std::istringstream words(model.files.metadata.cpu_isa);
  for (std::string word; words >> word;) names.insert(word);
  if (names.empty()) AddFromCompileCommand(model.facts.compile_command.value_or(""), names);
  return names;
}

Names RequiredInstructionSets(const formats::CompiledModel& model) {
  Names names = DeclaredInstructionSets(model);
  AddFromSleefImports(model.elf, names);
  if (!names.contains("AVX512") && CodeUsesAvx512(model)) names.emplace("AVX512");
  return names;
}

}  // namespace aoti::check
