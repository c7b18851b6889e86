#include "aoti_shim/cuda/layers/embedding_bag.h"

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cuda/client.h"
#include "aoti_shim/cuda/fault.h"
#include "aoti_shim/cuda/selection.h"

namespace aoti::shim::cuda {

std::array<Tensor, 4> EmbeddingBag(const Tensor& weight, const Tensor& indices,
                                   const Tensor& offsets, const Tensor& per_sample_weights,
                                   const cpu::BagOptions& options) {
  cpu::CheckBagArguments(weight, indices, offsets, per_sample_weights, options);
  const DeviceGuard guard(CommonDevice({&weight, &indices, &offsets, &per_sample_weights}));
  const int64_t bags = offsets.numel() - (options.include_last_offset ? 1 : 0);
  const int64_t width = weight.size(1);
  const bool takes_maxima = options.mode == cpu::BagMode::kMax;
  const Tensor table = Contiguous(weight);
  const Tensor rows = CheckedOffsets(indices, 0, weight.size(0), 1);
  const Tensor scales = per_sample_weights.defined() ? Contiguous(per_sample_weights) : Tensor();
  const Tensor bounds = NewBeside(weight, DType::kInt64, {bags + 1});
  Fill(Select(bounds, 0, bags), indices.numel());
  Copy(Narrow(bounds, 0, 0, offsets.numel()), offsets);

  const Tensor out = NewBeside(weight, weight.dtype(), {bags, width});
  const Tensor bag_of = NewBeside(weight, DType::kInt64, indices.sizes());
  const Tensor sizes = NewBeside(weight, DType::kInt64, offsets.sizes());
  const Tensor winners = NewBeside(weight, DType::kInt64, takes_maxima ? out.sizes() : IntSpan{0});
  Zero(sizes);
  const Fault fault(weight.device());
  if (out.numel() > 0) {
    guard.library().Enqueue(BagJob{.dtype = weight.dtype(),
                                   .combine = takes_maxima                          ? Combine::kMax
                                              : options.mode == cpu::BagMode::kMean ? Combine::kMean
                                                                                    : Combine::kSum,
                                   .bags = bags,
                                   .width = width,
                                   .index_count = indices.numel(),
                                   .padding = options.padding_idx,
                                   .table = table.data<std::byte>(),
                                   .indices = rows.data<int64_t>(),
                                   .bounds = bounds.data<int64_t>(),
                                   .scales = scales.defined() ? scales.data<std::byte>() : nullptr,
                                   .out = out.data<std::byte>(),
                                   .sizes = sizes.data<int64_t>(),
                                   .winners = takes_maxima ? winners.data<int64_t>() : nullptr,
                                   .fault = fault.get()});
  }
  if (bag_of.numel() > 0) {
    guard.library().Enqueue(SearchJob{.count = bag_of.numel(),
                                      .ends = bounds.data<int64_t>() + 1,
                                      .length = bags,
                                      .out = bag_of.data<int64_t>()});
  }
  cpu::Require(!fault.IsSet(), "offsets must rise from 0 to at most ", indices.numel());
  return {out, Cast(bag_of, indices.dtype()), Cast(sizes, indices.dtype()),
          Cast(winners, indices.dtype())};
}

}  // namespace aoti::shim::cuda
