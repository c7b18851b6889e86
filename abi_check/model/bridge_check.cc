#include "abi_check/model/bridge_check.h"

#include <set>

namespace aoti::check {

const proxy::Op* FindBridgedOp(std::string_view name, const proxy::OpRegistry& ops,
                               const Target& target) {
  if (ops.bridge() == nullptr || ops.ops().contains(name) || target.FindOp(name) != nullptr)
    return nullptr;
  return ops.bridge()->FindOp(name);
}

std::vector<std::string> BridgedOperators(const formats::CompiledModel& model,
                                          const proxy::OpRegistry& ops, const Target& target) {
  if (ops.bridge() == nullptr) return {};
  std::set<std::string> names;
  for (const schemas::fb::Node* node : *model.op_calls().nodes()) {
    if (const proxy::Op* op = FindBridgedOp(node->target()->string_view(), ops, target))
      names.insert(op->name);
  }
  for (const formats::ElfImport& import : model.elf.imports()) {
    if (!ops.shim_functions().contains(import.name) &&
        ops.bridge()->FindFunction(import.name) != nullptr)
      names.emplace(import.name);
  }
  return {names.begin(), names.end()};
}

}  // namespace aoti::check
