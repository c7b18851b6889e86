#include "proxy_executor/plans/op_usage.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string_view>

#include "base/fail.h"
#include "proxy_executor/plans/argument_plan.h"
#include "proxy_executor/plans/argument_type.h"
#include "proxy_executor/plans/result_plan.h"

namespace aoti::proxy {
namespace {

using schemas::BaseType;
using schemas::OpType;
using schemas::fb::Argument;
using schemas::fb::Node;

// The narrowest type that accepts each of `arguments`.
OpType CommonType(const std::vector<const Argument*>& arguments) {
  std::optional<OpType> common;
  bool optional = false;
  bool only_empty_lists = true;
  for (const Argument* argument : arguments) {
    const std::optional<OpType> type = TypeOf(*argument);
    optional |= !type || argument->kind() == schemas::fb::ArgumentKind::kOptionalTensor;
    if (!type) continue;
    if (!common || only_empty_lists) {
      common = type;
    } else if (!Accepts(*common, *argument)) {
      common->optional_elements |= type->optional_elements;
      if (common->base != type->base) common->base = BaseType::kScalar;
    }
    only_empty_lists &= type->is_list && schemas::CountValues(*argument) == 0;
  }
  OpType result = common.value_or(OpType{BaseType::kTensor});
  result.optional = optional;
  return result;
}

schemas::OpSchema InferSchema(const std::vector<const Node*>& nodes) {
  schemas::OpSchema schema{nodes[0]->target()->str()};
  std::map<std::string_view, std::vector<const Argument*>> inputs;
  std::vector<std::vector<const Argument*>> outputs;
  for (const Node* node : nodes) {
    for (const Argument* input : *node->inputs()) {
      std::vector<const Argument*>& uses = inputs[Text(input->name())];
      if (uses.empty()) schema.parameters.push_back({std::string(Text(input->name()))});
      uses.push_back(input);
    }
    outputs.resize(std::max<size_t>(outputs.size(), node->outputs()->size()));
    for (uint32_t i = 0; i < node->outputs()->size(); ++i)
      outputs[i].push_back(node->outputs()->Get(i));
  }
  for (schemas::OpParameter& parameter : schema.parameters)
    parameter.type = CommonType(inputs[parameter.name]);
  const bool returns_nothing =
      outputs.size() == 1 && std::ranges::all_of(outputs[0], [](const Argument* output) {
        return output->kind() == schemas::fb::ArgumentKind::kNone;
      });
  if (returns_nothing) return schema;
  for (const std::vector<const Argument*>& uses : outputs)
    schema.results.push_back(CommonType(uses));
  return schema;
}

OpUsage CheckOp(const std::vector<const Node*>& nodes, const SchemaLookup& find_schema) {
  OpUsage usage{{nodes[0]->target()->str()}, nodes.size()};
  const schemas::OpSchema* schema = find_schema(usage.schema.name);
  try {
    usage.schema = InferSchema(nodes);
    if (schema == nullptr) usage.status = OpStatus::kMissing;
    for (size_t i = 0; schema != nullptr && i < nodes.size(); ++i) {
      const ArgumentPlan arguments(*nodes[i], *schema);
      const ResultPlan results(*nodes[i], *schema, {});
    }
  } catch (const Error& error) {
    usage.status =
        error.code() == ErrorCode::kUnsupported ? OpStatus::kUnsupported : OpStatus::kMismatched;
    usage.reason = error.what();
  }
  return usage;
}

}  // namespace

std::vector<OpUsage> CheckOps(const schemas::fb::OpCalls& calls, const OpRegistry& ops) {
  return CheckOps(calls, [&](std::string_view name) {
    const Op* op = ops.Find(name);
    return op != nullptr ? &op->schema : nullptr;
  });
}

std::vector<OpUsage> CheckOps(const schemas::fb::OpCalls& calls, const SchemaLookup& find_schema) {
  std::vector<std::string_view> order;
  std::map<std::string_view, std::vector<const Node*>> nodes_of;
  for (const Node* node : *calls.nodes()) {
    std::vector<const Node*>& nodes = nodes_of[Text(node->target())];
    if (nodes.empty()) order.push_back(Text(node->target()));
    nodes.push_back(node);
  }
  std::vector<OpUsage> usages;
  usages.reserve(order.size());
  for (const std::string_view target : order)
    usages.push_back(CheckOp(nodes_of[target], find_schema));
  return usages;
}

}  // namespace aoti::proxy
