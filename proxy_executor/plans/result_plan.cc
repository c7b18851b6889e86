#include "proxy_executor/plans/result_plan.h"

#include <algorithm>
#include <utility>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/device_backend.h"
#include "base/fail.h"
#include "proxy_executor/plans/argument_type.h"

namespace aoti::proxy {
namespace {

using schemas::fb::Argument;

constexpr ErrorCode kFailed = ErrorCode::kModelFailed;
constexpr const char* kRemedy = "; make the op agree with its fake (meta) implementation";

using Expressions = std::vector<std::optional<formats::SizeExpr>>;

// -1 where a value depends on data.
shim::Dims Evaluate(const Expressions& expressions, std::span<const int64_t> symbols) {
  shim::Dims values(expressions.size(), -1);
  for (size_t i = 0; i < expressions.size(); ++i) {
    if (const auto& expression = expressions[i])
      values[i] = expression->Evaluate(symbols).value_or(-1);
  }
  return values;
}

// Compiled code reads a result by the dtype, sizes and strides that were traced.
// Other strides cost a copy; anything else is an error.
void Conform(shim::Tensor& tensor, size_t result, const formats::BufferSpec& spec,
             std::span<const int64_t> symbols) {
  const shim::Dims sizes = Evaluate(spec.sizes, symbols);
  const DType dtype = spec.dtype.value_or(tensor.dtype());
  const auto agrees = [](int64_t expected, int64_t actual) {
    return expected == actual || expected < 0;
  };
  if (dtype != tensor.dtype() || !std::ranges::equal(sizes, tensor.sizes(), agrees)) {
    std::vector<std::string> expected;
    for (const int64_t size : sizes) expected.push_back(size < 0 ? "?" : Concat(size));
    Fail(kFailed, "result ", result, ": expected ", dtype, '[', Join(expected), "], got ", tensor,
         kRemedy);
  }
  shim::Dims strides = Evaluate(spec.strides, symbols);
  if (strides.size() != sizes.size() || strides == tensor.strides()) return;
  // A stride that depends on data spans the dimensions with known strides, and those after it.
  for (size_t axis = strides.size(); axis-- > 0;) {
    if (strides[axis] >= 0) continue;
    int64_t extent = 1;
    for (size_t other = 0; other < strides.size(); ++other) {
      extent = std::max(extent, strides[other] * tensor.sizes()[other]);
    }
    strides[axis] = extent;
  }
  if (shim::AreEquivalentStrides(tensor.sizes(), tensor.strides(), strides)) return;
  shim::Tensor copy = shim::Tensor::EmptyStrided(dtype, tensor.sizes(), strides, tensor.device());
  shim::CopyElements(copy, tensor);
  tensor = std::move(copy);
}

}  // namespace

ResultPlan::Expected::Expected(formats::BufferSpec recorded) : spec(std::move(recorded)) {
  const auto constant = [](const std::optional<formats::SizeExpr>& expression) {
    return expression ? expression->AsConstant().value_or(-1) : -1;
  };
  for (const auto& size : spec.sizes) fixed_sizes.push_back(constant(size));
  for (const auto& stride : spec.strides) fixed_strides.push_back(constant(stride));
}

ResultPlan::ResultPlan(const schemas::fb::Node& node, const schemas::OpSchema& schema,
                       const BufferSpecs& buffers) {
  const auto& outputs = *node.outputs();
  const bool expects_nothing = outputs.size() == 1 && !TypeOf(*outputs.Get(0));
  if (schema.results.empty() && expects_nothing) return;
  if (schema.results.size() != outputs.size()) {
    Fail(ErrorCode::kInvalidArgument, "it returns ", schema.results.size(),
         " results, and the model expects ", outputs.size());
  }
  for (const Argument* output : outputs) {
    const schemas::OpType& declared = schema.results[results_.size()];
    const std::optional<schemas::OpType> expected = TypeOf(*output);
    const bool is_tensor = declared.base == schemas::BaseType::kTensor;
    const bool is_int = declared.base == schemas::BaseType::kInt && !declared.is_list;
    if (expected &&
        (!Accepts(declared, *output) || expected->optional_elements || (!is_tensor && !is_int))) {
      Fail(ErrorCode::kInvalidArgument, "result ", results_.size(), ": it returns ", declared,
           ", and the model expects ", *expected);
    }
    const size_t count = expected ? schemas::CountValues(*output) : 0;
    results_.push_back({is_int ? num_ints_ : specs_.size(), count});
    if (is_int) num_ints_ += count;
    for (uint32_t i = 0; is_tensor && i < count; ++i) {
      const auto spec = buffers.find(Text(output->tensors()->Get(i)));
      specs_.push_back(spec != buffers.end() ? std::optional(Expected(spec->second))
                                             : std::nullopt);
    }
  }
}

void ResultPlan::Call::OnNone(size_t result) {
  if (plan_.results_[result].count == 0) return;
  Fail(kFailed, "result ", result, " is None, and the model expects a value", kRemedy);
}

void ResultPlan::Call::OnInt(size_t result, int64_t value) {
  const Slots& slots = plan_.results_[result];
  if (slots.count == 0 || ints_[slots.first] == value) return;
  Fail(kFailed, "result ", result, " is ", value, ", and the model was compiled for ",
       ints_[slots.first], kRemedy);
}

void ResultPlan::Call::OnList(size_t result, size_t length) {
  const size_t expected = plan_.results_[result].count;
  if (length == expected) return;
  Fail(kFailed, "result ", result, " has ", length, " tensors, and the model expects ", expected,
       kRemedy);
}

void ResultPlan::Call::OnTensor(size_t result, size_t element, shim::Tensor tensor) {
  const Slots& slots = plan_.results_[result];
  if (slots.count == 0) return;
  const bool may_be_on_host = environment().has_host_tensors && !shim::IsGpu(tensor.device());
  if (!may_be_on_host && tensor.device() != environment().device) {
    Fail(kFailed, "result ", result, " is on ", tensor.device(), ", and the model runs on ",
         environment().device);
  }
  const size_t slot = slots.first + element;
  const std::optional<Expected>& expected = plan_.specs_[slot];
  if (expected && !expected->IsExactly(tensor)) Conform(tensor, result, expected->spec, symbols_);
  shim::Slot(handles_[slot]) = std::move(tensor);
}

}  // namespace aoti::proxy
