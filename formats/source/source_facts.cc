#include "formats/source/source_facts.h"

#include <algorithm>
#include <array>

#include "base/source_text.h"
#include "formats/source/wrapper_source.h"

namespace aoti::formats {
namespace {

// False if no kernel both handles integer elements and divides by a computed value.
bool MayDivideIntegers(std::string_view source) {
  const auto has = [&](std::string_view part) { return Contains(source, part); };
  constexpr auto kIntegers =
      std::to_array<std::string_view>({"_t* ", "bool* ", "convert<int", "convert<uint"});
  constexpr auto kDivisions =
      std::to_array<std::string_view>({"/ tmp", "% tmp", "mod(", "div_floor"});
  return std::ranges::any_of(kIntegers, has) && std::ranges::any_of(kDivisions, has);
}

std::vector<std::string> FindKernelBinaries(std::string_view text) {
  std::vector<std::string> names;
  while (SkipPast(text, "= loadKernel(\"")) {
    const std::string_view path = text.substr(0, text.find('"'));
    names.emplace_back(path.substr(path.rfind('/') + 1));
    text.remove_prefix(path.size());
  }
  return names;
}

// PyTorch appends its commands to the source, as comments.
std::optional<std::string> FindCompileCommand(std::string_view text) {
  constexpr size_t kTailBytes = size_t{64} << 10;
  text.remove_prefix(text.size() - std::min(text.size(), kTailBytes));
  if (!SkipPast(text, "\n// Compile cmd\n")) return std::nullopt;
  return std::string(text);
}

}  // namespace

std::optional<std::string_view> GeneratedSource::KernelDefinitions() const {
  if (kernel_file) return kernel_file;
  return wrapper && Contains(*wrapper, "#pragma omp") ? wrapper : std::nullopt;
}

SourceFacts ReadSourceFacts(const GeneratedSource& source, bool is_for_cuda) {
  SourceFacts facts;
  const std::optional<std::string_view> kernels = source.KernelDefinitions();
  if (kernels) facts.uses_matrix_unit = Fact(Contains(*kernels, "_tile_loadd("));
  if (!source.wrapper) return facts;

  const std::string_view wrapper = *source.wrapper;
  facts.checks_own_inputs = Fact(Contains(wrapper, "check_input_"));
  facts.proxy_calls = CountProxyCalls(wrapper);
  facts.compile_command = FindCompileCommand(wrapper);
  if (kernels && !MayDivideIntegers(*kernels) && !Contains(wrapper, "aoti_torch_item_")) {
    facts.divides_integers = Fact(false);
  }
  if (is_for_cuda) {
    facts.uses_host_tensors = Fact(Contains(wrapper, "cached_torch_device_type_cpu") ||
                                   Contains(wrapper, "aoti_torch_cpu_"));
    facts.kernel_binaries = FindKernelBinaries(wrapper);
  } else {
    facts.weight_uses = FindWeightUses(wrapper);
  }
  return facts;
}

}  // namespace aoti::formats
