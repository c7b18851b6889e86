#include "abi_check/model/kernel_libraries.h"

#include <algorithm>
#include <array>

#include "aoti_shim/adapter/symbol_table.h"
#include "aoti_shim/numerics/client.h"
#include "proxy_executor/registry/op_registry.h"

namespace aoti::check {
namespace {

bool CallsNumerics(const formats::CompiledModel& model) {
  const auto by_proxy = [](const schemas::fb::Node* node) {
    const proxy::Op* op = proxy::BuiltinOps().Find(flatbuffers::GetStringView(node->target()));
    return op != nullptr && op->needs_numerics;
  };
  const auto directly = [](const formats::ElfImport& import) {
    return shim::HasTrait(import.name, shim::kNeedsNumerics);
  };
  const auto& nodes = *model.op_calls().nodes();
  return std::any_of(nodes.begin(), nodes.end(), by_proxy) ||
         std::ranges::any_of(model.elf.imports(), directly);
}

constexpr auto kKernelLibraries = std::to_array<KernelLibrary>({
    {.file = "libaoti_numerics.so",
     .is_called_by = CallsNumerics,
     .load = [] { shim::numerics::LoadLibrary(); }},
    {.file = "libsleef.so.3", .symbol_prefix = "Sleef_"},
});

}  // namespace

bool KernelLibrary::IsNeededBy(const formats::CompiledModel& model) const {
  if (is_called_by != nullptr) return is_called_by(model);
  return std::ranges::any_of(model.elf.imports(), [&](const formats::ElfImport& import) {
    return DefinesImport(import.name);
  });
}

std::span<const KernelLibrary> KernelLibraries() { return kKernelLibraries; }

void LoadKernelLibraries(const formats::CompiledModel& model) {
  for (const KernelLibrary& library : kKernelLibraries) {
    if (library.load != nullptr && library.IsNeededBy(model)) library.load();
  }
}

}  // namespace aoti::check
