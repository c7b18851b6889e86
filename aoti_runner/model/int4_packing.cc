#include "aoti_runner/model/int4_packing.h"

#include <algorithm>
#include <string_view>

#include "abi_check/model/instruction_sets.h"
#include "base/source_text.h"

namespace aoti::runner {
namespace {

bool Calls(const formats::CompiledModel& model, std::string_view op) {
  const auto imports = [&](const formats::ElfImport& each) { return Contains(each.name, op); };
  const auto targets = [&](const schemas::fb::Node* node) {
    return Contains(flatbuffers::GetStringView(node->target()), op);
  };
  const auto& nodes = *model.op_calls().nodes();
  return std::ranges::any_of(model.elf.imports(), imports) ||
         std::any_of(nodes.begin(), nodes.end(), targets);
}

}  // namespace

bool UsesInt4Weights(const formats::CompiledModel& model) {
  return !model.is_for_cuda() && Calls(model, "_weight_int4pack_mm");
}

std::optional<shim::cpu::Int4Layout> Int4LayoutOf(const formats::CompiledModel& model) {
  using shim::cpu::HostInt4Layout;
  if (!UsesInt4Weights(model)) return HostInt4Layout();
  if (model.contract) return shim::cpu::Int4LayoutFor(model.contract->cpu_capability);
  // PyTorch compiles for no wider a set than it runs on, but can be told to use a narrower one.
  const check::Names sets = check::DeclaredInstructionSets(model);
  if (sets.contains("AVX512")) return shim::cpu::kAvx512Int4Layout;
  const bool is_like_host = sets.contains("AVX2") && HostInt4Layout() == shim::cpu::kAvx2Int4Layout;
  if (is_like_host || Calls(model, "_convert_weight_to_int4pack")) return HostInt4Layout();
  return shim::cpu::NamedInt4Layout();
}

}  // namespace aoti::runner
