#include <algorithm>
#include <array>
#include <span>
#include <sstream>
#include <utility>

#include "abi_check/instruction_sets.h"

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

// PyTorch appends its commands to the source, as comments.
void AddFromCompileCommand(const schemas::Member& source, Names& names) {
  constexpr uint64_t kTailBytes = uint64_t{64} << 10;
  std::string tail(std::min(source.size(), kTailBytes), '\0');
  source.Read(source.size() - tail.size(), std::as_writable_bytes(std::span(tail)));
  const size_t command = tail.rfind("\n// Compile cmd\n");
  for (const auto& [flag, name] : kCompilerFlags) {
    if (tail.find(flag, command) != std::string::npos) names.emplace(name);
  }
}

void AddFromSleefImports(const schemas::ElfFile& elf, Names& names) {
  constexpr std::string_view kPrefix = "Sleef_";
  for (const schemas::ElfImport& import : elf.imports()) {
    if (!import.name.starts_with(kPrefix)) continue;
    const std::string_view function = import.name.substr(0, import.name.find('_', kPrefix.size()));
    for (const auto& [width, name] : kSleefWidths) {
      if (function.ends_with(width)) names.emplace(name);
    }
  }
}

}  // namespace

Names RequiredInstructionSets(const schemas::CompiledModel& model) {
  Names names;
  std::istringstream words(model.files.metadata.cpu_isa);
  for (std::string word; words >> word;) names.insert(word);
  if (!names.empty()) return names;
  if (model.files.source) AddFromCompileCommand(*model.files.source, names);
  AddFromSleefImports(model.elf, names);
  return names;
}

}  // namespace aoti::check
