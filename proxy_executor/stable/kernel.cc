#include "proxy_executor/stable/kernel.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/dlpack.h"
#include "base/fail.h"
#include "proxy_executor/registry/op_call.h"
#include "proxy_executor/stable/library_call.h"

namespace aoti::proxy::stable {
namespace {

using schemas::BaseType;
using schemas::OpType;

struct KernelState {
  Kernel On(DeviceType device) const { return device == DeviceType::kCuda ? cuda : cpu; }

  Kernel cpu;
  Kernel cuda;
  schemas::OpSchema schema;
};

// The host takes ownership of the result. An undefined tensor is None.
AotiValue ExportTensor(Value handle) {
  shim::Tensor& tensor = shim::Slot(AsPointer<AtenTensorOpaque>(handle));
  if (!tensor.defined()) return {};
  return detail::TensorValue(shim::ExportToDLPack(std::move(tensor)));
}

int32_t SetResult(AotiOpContext* context, size_t index, Value value, const OpType& type) {
  const auto set = [&](const AotiValue& result) {
    return context->host->set_result(context, index, &result);
  };
  if (type.base != BaseType::kTensor) {
    AotiValue number = ValueViewer().View(value, type);
    if (number.kind == AOTI_VALUE_BOOL) number.kind = AOTI_VALUE_INT;  // As the host takes it.
    return set(number);
  }
  if (type.optional && value != 0) value = *AsPointer<Value>(value);
  if (value == 0) return set({});
  if (!type.is_list) return set(ExportTensor(value));

  const List& list = *AsPointer<List>(value);
  std::vector<AotiValue> items;
  items.reserve(list.size());
  for (Value item : list) {
    if (type.optional_elements && item != 0) item = *AsPointer<Value>(item);
    items.push_back(item != 0 ? ExportTensor(item) : AotiValue{});
  }
  return set({AOTI_VALUE_LIST, static_cast<uint32_t>(items.size()), {.items = items.data()}});
}

// OpCall::Run, the only caller, turns an exception into the call's error.
int32_t RunKernel(void* state, AotiOpContext* context, const AotiValue* arguments, size_t count) {
  const KernelState& op = *static_cast<const KernelState*>(state);
  const std::vector<OpType>& results = op.schema.results;

  constexpr size_t kOrdinaryDepth = 32;
  const size_t depth = std::max(count, results.size());
  std::array<Value, kOrdinaryDepth> shallow{};
  std::vector<Value> deep(depth > kOrdinaryDepth ? depth : 0);
  Value* stack = deep.empty() ? shallow.data() : deep.data();

  StackOwner boxed(stack, op.schema.parameters);
  for (size_t i = 0; i < count; ++i) stack[i] = Box(arguments[i], op.schema.parameters[i].type);
  boxed.Disown();
  const Kernel kernel = op.On(static_cast<DeviceType>(context->device.type));
  CallLibrary(OpCall::CurrentEnvironment(), [&] { kernel(stack, count, results.size()); });

  const StackOwner returned(stack, results);
  for (size_t i = 0; i < results.size(); ++i) {
    if (const int32_t status = SetResult(context, i, stack[i], results[i])) return status;
  }
  return 0;
}

}  // namespace

Op MakeKernelOp(const std::string& name, const std::string& schema, Kernel cpu, Kernel cuda) {
  Op op{.name = name, .schema = schemas::ParseOpSchema(schema), .function = RunKernel};
  for (const schemas::OpParameter& parameter : op.schema.parameters) {
    if (parameter.type.base == BaseType::kScalar && !parameter.type.optional) {
      Fail(ErrorCode::kUnsupported, "PyTorch's stable ABI cannot pass the Scalar \"",
           parameter.name, "\"; declare it as float or int");
    }
  }
  op.state = std::make_shared<KernelState>(cpu, cuda, op.schema);
  op.devices = (cpu != nullptr ? AOTI_OP_ON_CPU : 0) | (cuda != nullptr ? AOTI_OP_ON_CUDA : 0);
  return op;
}

Kernel KernelOf(const Op& op, DeviceType device) {
  return op.function == RunKernel ? static_cast<const KernelState*>(op.state.get())->On(device)
                                  : nullptr;
}

}  // namespace aoti::proxy::stable
