#include "triton_backend/model_types.h"

#include <aoti/c/weights.h>
#include <aoti/session.h>
#include <aoti/transfer.h>

#include <cstring>
#include <span>

#include "base/fail.h"

namespace aoti::triton {
namespace {

Tensor ExampleOf(const AotiInputInfo& input) {
  if (input.rank < 0) Fail(ErrorCode::kUnsupported, "the package has no signature");
  std::vector<int64_t> sizes;
  for (const AotiDim& dim : std::span(input.dims, input.rank)) sizes.push_back(dim.example);
  Tensor zeros = Tensor::Empty(static_cast<DType>(input.dtype), sizes);
  if (zeros.numel() > 0)
    std::memset(zeros.mutable_raw_data(), 0, zeros.numel() * ElementSize(zeros.dtype()));
  return input.device.device_type == kDLCPU ? std::move(zeros) : CopyTo(zeros, input.device);
}

}  // namespace

std::string Describe(const TensorType& type) {
  std::string text(type.dtype ? Name(*type.dtype) : "a tensor");
  if (!type.sizes) return text;
  std::vector<std::string> sizes;
  for (const SizeRange& size : *type.sizes) {
    sizes.push_back(size.is_fixed()
                        ? Concat(size.min)
                        : Concat(size.min, "..", size.max == INT64_MAX ? "" : Concat(size.max)));
  }
  return Concat(text, '[', Join(sizes), ']');
}

std::vector<TensorType> InputTypes(const Model& model) {
  std::vector<TensorType> types;
  for (const AotiInputInfo* input :
       std::span(model.signature().inputs, model.signature().num_inputs)) {
    TensorType& type = types.emplace_back(input->name);
    if (input->rank < 0) continue;
    type.dtype = static_cast<DType>(input->dtype);
    std::vector<SizeRange>& sizes = type.sizes.emplace();
    for (const AotiDim& dim : std::span(input->dims, input->rank))
      sizes.push_back({dim.min, dim.max});
  }
  return types;
}

std::vector<TensorType> OutputTypes(const Model& model) {
  std::vector<TensorType> types;
  for (const AotiOutputInfo* output :
       std::span(model.signature().outputs, model.signature().num_outputs)) {
    TensorType& type = types.emplace_back(output->name);
    type.is_none = output->is_none != 0;
    if (output->dtype >= 0) type.dtype = static_cast<DType>(output->dtype);
    if (output->rank < 0) continue;
    std::vector<SizeRange>& sizes = type.sizes.emplace();
    for (const int64_t size : std::span(output->sizes, output->rank)) {
      sizes.push_back(size < 0 ? SizeRange() : SizeRange{size, size});
    }
  }
  return types;
}

void LearnByRunning(const Model& model, std::vector<TensorType>& outputs) {
  std::vector<Tensor> inputs;
  for (const AotiInputInfo* input :
       std::span(model.signature().inputs, model.signature().num_inputs)) {
    inputs.push_back(ExampleOf(*input));
  }
  const std::vector<Tensor> results = Session(model).Run(model, inputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].is_none = !results[i];
    if (outputs[i].is_none) continue;
    outputs[i].dtype = results[i].dtype();
    if (!outputs[i].sizes) outputs[i].sizes.emplace(results[i].rank());
  }
}

bool HasState(const Model& model) {
  for (size_t i = 0; const AotiWeightInfo* weight = aoti_model_weight(model.get(), i); ++i) {
    if (weight->is_state != 0) return true;
  }
  return false;
}

}  // namespace aoti::triton
