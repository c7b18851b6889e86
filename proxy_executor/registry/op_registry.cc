#include "proxy_executor/registry/op_registry.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "base/sized_struct.h"

namespace aoti::proxy {
namespace {

using schemas::OpParameter;
using schemas::OpSchema;

constexpr ErrorCode kInvalid = ErrorCode::kInvalidArgument;
constexpr uint64_t kAllDevices = AOTI_OP_ON_CPU | AOTI_OP_ON_CUDA;

std::string CanonicalName(std::string_view name) {
  constexpr std::string_view kDefault = ".default";
  if (name.ends_with(kDefault)) name.remove_suffix(kDefault.size());
  const size_t separator = name.find("::");
  if (separator == 0 || separator == std::string_view::npos || separator + 2 == name.size()) {
    Fail(kInvalid, "an op's name must have the form namespace::op");
  }
  return std::string(name);
}

// A function may only read what its schema lets it write, but not the reverse.
bool Implements(const OpSchema& signature, const OpSchema& schema) {
  const auto fits = [](const OpParameter& actual, const OpParameter& declared) {
    schemas::OpType type = actual.type;
    type.is_mutable |= declared.type.is_mutable;
    return type == declared.type;
  };
  return std::ranges::equal(signature.parameters, schema.parameters, fits) &&
         signature.results == schema.results;
}

OpSchema ReadSchema(const AotiOpDefinition& definition) {
  const char* text = definition.schema != nullptr ? definition.schema : definition.signature;
  if (text == nullptr) Fail(kInvalid, "it has neither a signature nor a schema");
  OpSchema schema = schemas::ParseOpSchema(text);
  if (definition.schema != nullptr && definition.signature != nullptr &&
      !Implements(schemas::ParseOpSchema(definition.signature), schema)) {
    Fail(kInvalid, "its schema is ", schema, ", but its function has the types ",
         definition.signature);
  }
  return schema;
}

bool HaveSameTypes(const Op& first, const Op& second) {
  return first.schema.results == second.schema.results &&
         std::ranges::equal(first.schema.parameters, second.schema.parameters, {},
                            &OpParameter::type, &OpParameter::type);
}

// One op of two: the first serves the CPU, and the second CUDA.
Op Combine(Op cpu, Op cuda) {
  if (!HaveSameTypes(cpu, cuda)) {
    Fail(kInvalid, "the op ", cpu.name, " is ", cpu.schema, " on the CPU, but ", cuda.schema,
         " on CUDA");
  }
  using Pair = std::pair<Op, Op>;
  const AotiOpFunction call = [](void* state, AotiOpContext* context, const AotiValue* arguments,
                                 size_t count) {
    const auto& [on_cpu, on_cuda] = *static_cast<const Pair*>(state);
    const Op& op = context->device.type == AOTI_DEVICE_CUDA ? on_cuda : on_cpu;
    return op.function(op.state.get(), context, arguments, count);
  };
  // Only one of them need have been given names and defaults.
  Op both = {cpu.name, cpu.schema.is_named() ? cpu.schema : cuda.schema, call, nullptr,
             kAllDevices};
  both.state = std::make_shared<Pair>(std::move(cpu), std::move(cuda));
  return both;
}

}  // namespace

Op MakeOp(const AotiOpDefinition& definition) {
  const AotiOpDefinition given = ReadSizedStruct(&definition, "AotiOpDefinition");
  Op op{.function = given.function};
  op.state = {given.state, given.destroy_state != nullptr ? given.destroy_state : [](void*) {}};
  const std::string_view name = given.name != nullptr ? given.name : "";
  try {
    op.name = CanonicalName(name);
    if (op.function == nullptr) Fail(kInvalid, "its function is null");
    op.schema = ReadSchema(given);
    if ((given.devices & ~kAllDevices) != 0) {
      Fail(ErrorCode::kUnsupported,
           "it names devices that are unknown to this version of the library");
    }
    if (given.devices != 0) op.devices = given.devices;
  } catch (const Error&) {
    RethrowWithContext(Concat("cannot define the op \"", name, '"'));
  }
  return op;
}

void OpRegistry::AddBuiltin(Op op) {
  std::string name = op.name;
  ops_.emplace(std::move(name), std::make_shared<const Op>(std::move(op)));
}

void OpRegistry::Add(Op op) {
  if (const auto earlier = ops_.find(op.name); earlier != ops_.end()) {
    const Op& other = *earlier->second;
    if ((other.devices & op.devices) != 0) Fail(kInvalid, "the op ", op.name, " is defined twice");
    op =
        op.RunsOn(DeviceType::kCpu) ? Combine(std::move(op), other) : Combine(other, std::move(op));
  }
  if (op.schema.results.size() > kMaxResults) {
    Fail(kInvalid, "the op ", op.name, " has more than ", kMaxResults, " results; return a list");
  }
  const auto shared = std::make_shared<const Op>(std::move(op));
  Remove(shared->name);
  ops_.emplace(shared->name, shared);
  if (shared->RunsOn(DeviceType::kCpu)) return;
  const Op* builtin = BuiltinOps().Find(shared->name);
  if (builtin != nullptr && HaveSameTypes(*builtin, *shared)) {
    extended_builtins_.emplace(shared->name,
                               std::make_shared<const Op>(Combine(*builtin, *shared)));
  }
}

void OpRegistry::Remove(const std::string& name) {
  ops_.erase(name);
  extended_builtins_.erase(name);
}

const Op* OpRegistry::Find(std::string_view name) const {
  for (const OpMap* ops : {&extended_builtins_, &ops_}) {
    if (const auto found = ops->find(name); found != ops->end()) return found->second.get();
  }
  if (this == &BuiltinOps()) return nullptr;
  const Op* builtin = BuiltinOps().Find(name);
  return builtin == nullptr && bridge_ != nullptr ? bridge_->FindOp(name) : builtin;
}

std::string OpRegistry::WhyMissing(std::string_view name) const {
  if (const auto found = stable_parts_.find(name); found != stable_parts_.end()) {
    return found->second.problem;
  }
  return bridge_ != nullptr ? bridge_->WhyMissing(name) : "";
}

void OpRegistry::AddShimFunction(std::string name, void* address) {
  const auto [entry, added] = shim_functions_.emplace(std::move(name), address);
  if (!added && entry->second != address)
    Fail(kInvalid, "the function ", entry->first, " is defined twice");
}

void* OpRegistry::FindShimFunction(std::string_view name) const {
  const auto found = shim_functions_.find(name);
  if (found != shim_functions_.end()) return found->second;
  return bridge_ != nullptr ? bridge_->FindFunction(name) : nullptr;
}

}  // namespace aoti::proxy
