// Lets an op library call other ops by name.
//
// Callers say which PyTorch they were built with, and for. No value's encoding and no
// built-in schema depends on that so far; see torch_symint_from_int.

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "aoti_shim/adapter/adapter.h"
#include "base/fail.h"
#include "proxy_executor/registry/op_call.h"
#include "proxy_executor/stable/abi_version.h"
#include "proxy_executor/stable/kernel.h"
#include "proxy_executor/stable/library_call.h"
#include "proxy_executor/stable/values.h"

namespace aoti::proxy::stable {
namespace {

// Collects an op's results as owning values.
class BoxingCall final : public OpCall {
 public:
  BoxingCall(const Op& op, const OpEnvironment& environment)
      : OpCall(op, environment),
        types_(op.schema.results),
        results_(types_.size()),
        owner_(results_.data(), types_) {}

  void MoveResultsTo(Value* stack) {
    std::ranges::copy(results_, stack);
    owner_.Disown();
  }

 private:
  // Where a result's value goes, once it is known not to be None.
  Value& Cell(size_t result) {
    Value& value = results_[result];
    if (!types_[result].optional) return value;
    if (value == 0) value = FromPointer(new Value(0));
    return *AsPointer<Value>(value);
  }

  void OnNone(size_t /*result*/) override {}
  void OnInt(size_t result, int64_t value) override { Cell(result) = value; }
  void OnList(size_t result, size_t length) override {
    Value& cell = Cell(result);
    cell = FromPointer(new List(length));
  }
  void OnTensor(size_t result, size_t element, shim::Tensor tensor) override {
    Value* cell = &Cell(result);
    if (types_[result].is_list) cell = &(*AsPointer<List>(*cell))[element];
    if (types_[result].optional_elements) {
      *cell = FromPointer(new Value(0));
      cell = AsPointer<Value>(*cell);
    }
    *cell = FromPointer(shim::NewHandle(std::move(tensor)));
  }

  const std::vector<schemas::OpType>& types_;
  std::vector<Value> results_;
  StackOwner<schemas::OpType> owner_;
};

// The stack holds a handle of its own, so the caller's tensor would not follow such a change.
void RequireSameView(const shim::Tensor& before, const shim::Tensor& after) {
  if (before.data() == after.data() && before.sizes() == after.sizes() &&
      before.strides() == after.strides())
    return;
  Fail(ErrorCode::kUnsupported, "a call through the dispatcher cannot resize ", before,
       " or give it other memory; allocate a new tensor instead");
}

void CallUnboxed(const Op& op, const OpEnvironment& environment, Value* stack) {
  const std::vector<schemas::OpParameter>& parameters = op.schema.parameters;
  // The results overwrite the stack, and the arguments are released after that.
  const std::vector<Value> taken(stack, stack + parameters.size());
  const StackOwner owner(taken.data(), parameters);

  ValueViewer viewer;
  std::vector<AotiValue> arguments;
  arguments.reserve(parameters.size());
  for (size_t i = 0; i < parameters.size(); ++i) {
    arguments.push_back(viewer.View(taken[i], parameters[i].type));
  }
  std::vector<std::pair<const shim::Tensor*, shim::Tensor>> written;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (!parameters[i].type.is_mutable || arguments[i].kind != AOTI_VALUE_TENSOR) continue;
    written.emplace_back(&LentTensor(arguments[i]), LentTensor(arguments[i]));
  }
  BoxingCall call(op, environment);
  call.Run(arguments);
  for (const auto& [after, before] : written) RequireSameView(before, *after);
  call.MoveResultsTo(stack);
}

void Dispatch(std::string_view base_name, std::string_view overload, Value* stack) {
  const OpEnvironment* running = LibraryEnvironment();
  OpEnvironment environment = running != nullptr ? *running : OpEnvironment{};
  if (environment.ops == nullptr) environment.ops = &BuiltinOps();

  const std::string name = Concat(base_name, overload.empty() ? "" : ".", overload);
  const Op* op = environment.ops->Find(name);
  if (op == nullptr) {
    const std::string reason = environment.ops->WhyMissing(name);
    Fail(ErrorCode::kUnsupported, "there is no op ", name, ": ",
         reason.empty() ? "supply it with --ops" : reason);
  }
  // In a CUDA model, the tensors say which kernel is meant.
  const bool on_cpu = environment.device.type == DeviceType::kCpu;
  if (const Kernel kernel = on_cpu ? KernelOf(*op, DeviceType::kCpu) : nullptr) {
    CallLibrary(&environment,
                [&] { kernel(stack, op->schema.parameters.size(), op->schema.results.size()); });
  } else {
    CallUnboxed(*op, environment, stack);
  }
}

}  // namespace

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_call_dispatcher, const char* name,
                   const char* overload, Value* stack) {
  return shim::Guard(shim::Decode(name),
                     [&] { Dispatch(shim::Decode(name), shim::Decode(overload), stack); });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_call_dispatcher, const char* name, const char* overload,
                   Value* stack, uint64_t /*build_version*/) {
  return aoti_torch_call_dispatcher(name, overload, stack);
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_call_dispatcher_v2, const char* name, const char* overload,
                   Value* stack, uint64_t /*build_version*/, uint64_t target_version) {
  return shim::Guard(shim::Decode(name), [&] {
    CheckTargetVersion(target_version);
    Dispatch(shim::Decode(name), shim::Decode(overload), stack);
  });
}

}  // namespace aoti::proxy::stable
