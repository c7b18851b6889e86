#include "proxy_executor/aten/shim_op.h"

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/dlpack.h"
#include "base/fail.h"
#include "proxy_executor/registry/op_call.h"

namespace aoti::proxy {
namespace {

using schemas::BaseType;
using schemas::OpParameter;
using schemas::OpType;
using shim::CArgument;

struct ShimOp {
  schemas::OpSchema schema;
  const shim::CSignature* signature;
  void* cpu;
  void* cuda;
};

// The model's own handle, so that an operator that resizes a tensor resizes the model's.
const void* HandleOf(const AotiValue& tensor) { return &LentTensor(tensor); }

double ToDouble(const AotiValue& number) {
  if (number.kind == AOTI_VALUE_FLOAT) return number.as.real;
  constexpr int64_t kLargestExact = int64_t{1} << 53;
  if (number.as.integer > kLargestExact || number.as.integer < -kLargestExact) {
    Fail(ErrorCode::kUnsupported, "it takes integers up to 2^53 as a Scalar, got ",
         number.as.integer);
  }
  return static_cast<double>(number.as.integer);
}

bool IsOut(const OpParameter& parameter) {
  return parameter.keyword_only && parameter.type.is_mutable;
}

// The arguments of one call, and what they point to.
class CArguments {
 public:
  const std::vector<CArgument>& list() const { return list_; }

  // An optional is a pointer to the value, or null. A list is followed by its length, and a device
  // by its index.
  void Add(const AotiValue& value, const OpType& type) {
    const bool is_none = value.kind == AOTI_VALUE_NONE;
    if (is_none) {
      list_.emplace_back(static_cast<const void*>(nullptr));
    } else {
      const CArgument plain = type.is_list ? ListOf(value, type) : OneOf(value, type.base);
      list_.push_back(type.optional ? CArgument(Keep(plain)) : plain);
    }
    if (type.is_list) list_.emplace_back(int64_t{is_none ? 0 : value.size});
    if (type.base == BaseType::kDevice) list_.emplace_back(is_none ? 0 : value.as.device.index);
  }

  // Adds a pointer to a result of this type, and returns where the function will leave it.
  const CArgument& AddResult(BaseType type) {
    CArgument zero = static_cast<const void*>(nullptr);
    if (type == BaseType::kInt) zero = int64_t{0};
    if (type == BaseType::kBool) zero = int32_t{0};
    list_.emplace_back(Keep(zero));
    return cells_.back();
  }

 private:
  const void* Keep(const CArgument& value) {
    return std::visit([](const auto& held) -> const void* { return &held; },
                      cells_.emplace_back(value));
  }

  static CArgument OneOf(const AotiValue& value, BaseType type) {
    switch (type) {
      case BaseType::kTensor:
        return HandleOf(value);
      case BaseType::kInt:
        return value.as.integer;
      case BaseType::kFloat:
      case BaseType::kScalar:
        return ToDouble(value);
      case BaseType::kString:
        return static_cast<const void*>(value.as.string);
      case BaseType::kDevice:
        return value.as.device.type;
      default:
        return static_cast<int32_t>(value.as.integer);
    }
  }

  CArgument ListOf(const AotiValue& list, const OpType& type) {
    if (list.kind == AOTI_VALUE_INT_LIST) return static_cast<const void*>(list.as.integers);
    if (list.kind == AOTI_VALUE_FLOAT_LIST) return static_cast<const void*>(list.as.reals);
    if (type.base == BaseType::kBool) {
      std::vector<int32_t>& flags = flags_.emplace_back();
      for (const AotiValue& item : std::span(list.as.items, list.size)) {
        flags.push_back(static_cast<int32_t>(item.as.integer));
      }
      return static_cast<const void*>(flags.data());
    }
    std::vector<const void*>& handles = arrays_.emplace_back();
    for (const AotiValue& item : std::span(list.as.items, list.size)) {
      const void* handle = item.kind == AOTI_VALUE_TENSOR ? HandleOf(item) : nullptr;
      handles.push_back(type.optional_elements && handle != nullptr ? Keep(handle) : handle);
    }
    return static_cast<const void*>(handles.data());
  }

  std::vector<CArgument> list_;
  std::deque<CArgument> cells_;
  std::vector<std::vector<const void*>> arrays_;
  std::vector<std::vector<int32_t>> flags_;
};

void CallOrThrow(const ShimOp& op, DeviceType device, const CArguments& arguments) {
  if (arguments.list().size() != op.signature->num_parameters) {
    Fail(ErrorCode::kInternal, "its schema does not fit its C function");
  }
  const std::optional<Error> ignored_by_model = shim::TakePendingError();
  op.signature->call(device == DeviceType::kCuda ? op.cuda : op.cpu, arguments.list().data());
  const std::optional<Error> error = shim::TakePendingError();
  shim::SetPendingError(ignored_by_model);
  if (error) throw Error(*error);
}

using Result = std::variant<shim::Tensor, int64_t>;

Result TakeResult(const CArgument& cell) {
  if (const auto* flag = std::get_if<int32_t>(&cell)) return int64_t{*flag};
  if (const auto* number = std::get_if<int64_t>(&cell)) return *number;
  const shim::OwnedHandle handle(
      static_cast<AtenTensorHandle>(const_cast<void*>(std::get<const void*>(cell))));
  return handle != nullptr ? std::move(shim::Slot(handle.get())) : shim::Tensor();
}

std::vector<Result> Call(const ShimOp& op, DeviceType device, const AotiValue* values) {
  const std::vector<OpParameter>& parameters = op.schema.parameters;
  CArguments arguments;
  for (const bool outs : {true, false}) {
    for (size_t i = 0; i < parameters.size(); ++i) {
      if (IsOut(parameters[i]) == outs) arguments.Add(values[i], parameters[i].type);
    }
  }
  // A function that returns the tensors that it writes to has no parameters for them.
  const bool returns_written = arguments.list().size() == op.signature->num_parameters;
  std::vector<const CArgument*> cells;
  for (const OpType& type : op.schema.results) {
    if (!returns_written) cells.push_back(&arguments.AddResult(type.base));
  }
  std::vector<Result> results;
  results.reserve(op.schema.results.size());

  CallOrThrow(op, device, arguments);
  for (const CArgument* cell : cells) results.push_back(TakeResult(*cell));
  for (size_t i = 0; results.size() < op.schema.results.size(); ++i) {
    if (parameters.at(i).type.is_mutable) results.emplace_back(LentTensor(values[i]));
  }
  return results;
}

// An op cannot return an undefined tensor, so one that an operator leaves out is empty.
AotiValue ToValue(Result result) {
  auto* const tensor = std::get_if<shim::Tensor>(&result);
  if (tensor == nullptr) return {AOTI_VALUE_INT, 0, {.integer = std::get<int64_t>(result)}};
  return detail::TensorValue(shim::ExportToDLPack(
      tensor->defined() ? std::move(*tensor) : shim::Tensor::Empty(DType::kFloat32, {0})));
}

// OpCall::Run, the only caller, turns an exception into the call's error.
int32_t RunShimOp(void* state, AotiOpContext* context, const AotiValue* arguments,
                  size_t /*count*/) {
  std::vector<Result> results = Call(*static_cast<const ShimOp*>(state),
                                     static_cast<DeviceType>(context->device.type), arguments);
  for (size_t i = 0; i < results.size(); ++i) {
    const AotiValue value = ToValue(std::move(results[i]));
    if (const int32_t status = context->host->set_result(context, i, &value)) return status;
  }
  return 0;
}

// "aoti_torch_cuda_sort" for "aoti_torch_cpu_sort" or "aoti_torch_aten_sort".
void* FindCudaTwin(std::string_view name) {
  if (!shim::NamesAnOperator(name)) return nullptr;
  constexpr size_t kDeviceStart = std::string_view("aoti_torch_").size();
  return shim::FindShimSymbol(Concat("aoti_torch_cuda", name.substr(name.find('_', kDeviceStart))));
}

}  // namespace

void AddShimOps(OpRegistry& ops) {
  for (const shim::ShimSymbol& symbol : shim::ShimSymbols()) {
    if (symbol.schema == nullptr) continue;
    const schemas::OpSchema schema = schemas::ParseOpSchema(symbol.schema);
    const bool for_cuda = std::string_view(symbol.name).starts_with("aoti_torch_cuda_");
    void* const cpu = for_cuda ? nullptr : symbol.address;
    void* const cuda = for_cuda ? symbol.address : FindCudaTwin(symbol.name);
    Op op{schema.name, schema, RunShimOp,
          std::make_shared<ShimOp>(schema, symbol.signature, cpu, cuda)};
    op.devices = (cpu != nullptr ? AOTI_OP_ON_CPU : 0) | (cuda != nullptr ? AOTI_OP_ON_CUDA : 0);
    op.needs_numerics = symbol.Has(shim::kNeedsNumerics);
    ops.AddBuiltin(std::move(op));
  }
}

}  // namespace aoti::proxy
