#include "triton_backend/batch.h"

#include <aoti/transfer.h>

#include <algorithm>

#include "base/fail.h"

namespace aoti::triton {

bool CanJoin(const Request& a, const Request& b) {
  return std::ranges::equal(a.inputs(), b.inputs(),
                            [](const RequestInput& x, const RequestInput& y) {
                              return x.dtype() == y.dtype() &&
                                     std::ranges::equal(x.shape().subspan(1), y.shape().subspan(1));
                            });
}

int64_t CountRows(const Wiring& wiring, const Request& request) {
  return wiring.is_batched() && !request.inputs().empty() ? request.inputs()[0].shape()[0] : 1;
}

std::vector<Tensor> JoinInputs(const Model& model, const Wiring& wiring,
                               std::span<Request* const> batch) {
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < wiring.inputs.size(); ++i) {
    const AotiInputInfo& wanted = *model.signature().inputs[i];
    const RequestInput& first = batch[0]->inputs()[i];
    std::vector<int64_t> sizes(first.shape().begin(), first.shape().end());
    for (const Request* other : batch.subspan(1)) sizes[0] += CountRows(wiring, *other);
    if (std::cmp_equal(wanted.rank, wiring.scalar_rank()) &&
        sizes.size() == wiring.scalar_rank() + 1 && sizes.back() == 1) {
      sizes.pop_back();
    }
    Tensor joined = Tensor::Empty(first.dtype(), sizes);
    auto* next = static_cast<std::byte*>(joined.mutable_raw_data());
    for (const Request* request : batch) next = request->inputs()[i].CopyTo(next);
    tensors.push_back(wanted.device.device_type == kDLCPU ? std::move(joined)
                                                          : CopyTo(joined, wanted.device));
  }
  return tensors;
}

BatchOutputs::BatchOutputs(const Wiring& wiring, std::vector<Tensor> outputs, int64_t rows)
    : is_batched_(wiring.is_batched()), owners_(std::move(outputs)) {
  for (const Port& port : wiring.outputs) {
    Tensor& output = owners_[port.index];
    if (!output) Fail(ErrorCode::kModelFailed, "output ", port.name, ": the model returned None");
    if (output.device().device_type != kDLCPU) output = CopyToHost(output);
    Part& part = parts_.emplace_back(output.dlpack().dl_tensor);
    part.sizes.assign(output.sizes().begin(), output.sizes().end());
    part.strides.assign(output.strides().begin(), output.strides().end());
    if (output.rank() == wiring.scalar_rank() && port.shape.size() == output.rank() + 1) {
      part.sizes.push_back(1);
      part.strides.push_back(1);
    }
    std::vector<int64_t> expected = port.shape;
    if (is_batched_) expected[0] = rows;
    const auto admits = [](int64_t wanted, int64_t size) { return wanted == -1 || wanted == size; };
    if (output.dtype() != port.dtype || !std::ranges::equal(expected, part.sizes, admits)) {
      Fail(ErrorCode::kModelFailed, "output ", port.name, ": by config.pbtxt it is ",
           port.dtype.value_or(output.dtype()), std::span<const int64_t>(expected),
           ", but the model returned ", output.dtype(), std::span<const int64_t>(part.sizes));
    }
  }
  taken_.reserve(parts_.size());
}

std::span<const TensorView> BatchOutputs::Take(int64_t rows) {
  taken_.clear();
  for (Part& part : parts_) {
    if (is_batched_) part.sizes[0] = rows;
    part.rest.ndim = static_cast<int32_t>(part.sizes.size());
    part.rest.shape = part.sizes.data();
    part.rest.strides = part.strides.data();
    const TensorView& view = taken_.emplace_back(part.rest);
    if (is_batched_) part.rest.byte_offset += rows * part.strides[0] * ElementSize(view.dtype());
  }
  return taken_;
}

}  // namespace aoti::triton
