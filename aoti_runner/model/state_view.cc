#include "aoti_runner/model/state_view.h"

#include <algorithm>

#include "base/fail.h"

namespace aoti::runner {
namespace {

size_t CountSlots(std::span<const Weight> weights) {
  return std::ranges::count_if(weights, [](const Weight& w) { return w.buffer.has_value(); });
}

}  // namespace

StateView::StateView(const formats::StatePlan& plan, size_t model, const Weights& weights,
                     std::span<const WeightRange> ranges)
    : range_(ranges[model]),
      first_slot_(CountSlots(weights.In({0, range_.first}))),
      num_slots_(CountSlots(weights.In(range_))),
      writes_(plan.models[model].writes && range_.count > 0),
      is_hidden_(writes_ && !plan.models[model].hidden_reason.empty()) {
  for (const auto& [writer, own_position] : plan.models[model].maybe_compiled_in) {
    const size_t position = ranges[writer].first + own_position;
    const Weight& weight = weights.list[position];
    if (!weight.buffer) continue;
    compiled_in_.push_back(
        {position, CountSlots(weights.In({0, position})),
         weight.value.defined() ? std::optional(weight.checksum) : std::nullopt});
  }
  is_empty_ = !writes_ && num_slots_ == 0 && compiled_in_.empty();
}

std::vector<shim::Tensor> StateView::Tensors(const Weights& weights, State* session) const {
  std::vector<shim::Tensor> tensors;
  size_t slot = first_slot_;
  for (const Weight& weight : weights.In(range_)) {
    if (!weight.is_written || !weight.value.defined()) continue;
    const bool is_sessions = session != nullptr && weight.buffer;
    tensors.push_back(is_sessions ? weight.ViewOf(session->slots[slot++]) : weight.value);
  }
  return tensors;
}

void StateView::RequireCompiledValues(const Weights& weights, State* session) const {
  for (const auto& [position, slot, checksum] : compiled_in_) {
    const Weight& weight = weights.list[position];
    if (!weight.value.defined()) continue;
    const shim::Tensor now =
        session != nullptr ? weight.ViewOf(session->slots[slot]) : weight.value;
    if (Checksum(now) == checksum.value_or(weight.checksum)) continue;
    Fail(ErrorCode::kUnsupported, "the buffer ", weight.name,
         " has changed, and this model may have its first value compiled in: PyTorch does that to "
         "a buffer that a model only reads, if it is a scalar or a vector of up to 8 elements, or "
         "if the model is frozen. Export the package with aoti_runner.export, or give the buffer "
         "two dimensions and do not freeze");
  }
}

}  // namespace aoti::runner
