#include "abi_check/kernel_libraries.h"

#include <algorithm>
#include <array>

#include "aoti_shim/onednn/client.h"

namespace aoti::check {
namespace {

constexpr auto kOneDnnCallers = std::to_array<std::string_view>({"aoti_torch_cpu_convolution"});

constexpr auto kKernelLibraries = std::to_array<KernelLibrary>({
    {.file = "libaoti_onednn.so",
     .callers = kOneDnnCallers,
     .load = [] { shim::onednn::LoadLibrary(); }},
    {.file = "libsleef.so.3", .symbol_prefix = "Sleef_"},
});

}  // namespace

bool KernelLibrary::IsNeededBy(const schemas::ElfFile& model) const {
  return std::ranges::any_of(model.imports(), [&](const schemas::ElfImport& import) {
    return DefinesImport(import.name) || std::ranges::count(callers, import.name) > 0;
  });
}

std::span<const KernelLibrary> KernelLibraries() { return kKernelLibraries; }

void LoadKernelLibraries(const schemas::ElfFile& model) {
  for (const KernelLibrary& library : kKernelLibraries) {
    if (library.load != nullptr && library.IsNeededBy(model)) library.load();
  }
}

}  // namespace aoti::check
