#include "aoti_shim/core/strided_loop.h"

#include <algorithm>

#include "base/fail.h"

namespace aoti::shim {
namespace {

// The loop nest, innermost first, with adjacent axes merged where every operand allows.
class LoopNest {
 public:
  LoopNest(Span<const Tensor*> operands, bool in_order) : operands_(operands) {
    const Tensor& lead = *operands[0];
    const Dims by_stride = AxesByStride(lead.sizes(), lead.strides());
    for (int64_t i = 0; i < lead.rank(); ++i) {
      const int64_t axis = in_order ? lead.rank() - 1 - i : by_stride[i];
      if (lead.size(axis) != 1) AddAxis(axis);
    }
    if (sizes_.empty()) {
      sizes_.push_back(1);
      for (size_t k = 0; k < operands_.size(); ++k) steps_[k].push_back(0);
    }
  }

  // Visits elements [first, last) of the flattened nest.
  void Visit(int64_t first, int64_t last, FunctionRef<void(const Row&)> body) const {
    Row row{};
    for (size_t k = 0; k < operands_.size(); ++k) {
      row.data[k] = operands_[k]->data<std::byte>();
      row.step[k] = steps_[k][0];
    }
    Dims index(sizes_.size());
    const auto move = [&](size_t level, int64_t distance) {
      index[level] += distance;
      for (size_t k = 0; k < operands_.size(); ++k) row.data[k] += distance * steps_[k][level];
    };
    int64_t rest = first;
    for (size_t level = 0; rest > 0; rest /= sizes_[level++]) move(level, rest % sizes_[level]);

    while (true) {
      row.count = std::min(sizes_[0] - index[0], last - first);
      body(row);
      first += row.count;
      if (first == last) return;
      move(0, -index[0]);
      size_t level = 1;
      for (; index[level] + 1 == sizes_[level]; ++level) move(level, -index[level]);
      move(level, 1);
    }
  }

 private:
  void AddAxis(int64_t axis) {
    const auto step_of = [&](size_t k) {
      return operands_[k]->stride(axis) * operands_[k]->element_size();
    };
    bool merges = !sizes_.empty();
    for (size_t k = 0; merges && k < operands_.size(); ++k) {
      merges = step_of(k) == steps_[k].back() * sizes_.back();
    }
    if (merges) {
      sizes_.back() *= operands_[0]->size(axis);
      return;
    }
    sizes_.push_back(operands_[0]->size(axis));
    for (size_t k = 0; k < operands_.size(); ++k) steps_[k].push_back(step_of(k));
  }

  Span<const Tensor*> operands_;
  Dims sizes_;
  std::array<Dims, Row::kMaxOperands> steps_;
};

}  // namespace

void ForEachRow(Span<const Tensor*> operands, int64_t grain, FunctionRef<void(const Row&)> body) {
  if (operands.size() > Row::kMaxOperands) Fail(ErrorCode::kInternal, "too many loop operands");
  const Tensor& lead = **operands.begin();
  for (const Tensor* operand : operands) {
    if (operand->sizes() != lead.sizes()) {
      Fail(ErrorCode::kInvalidArgument, "the shapes of ", lead, " and ", *operand, " differ");
    }
  }
  const LoopNest nest(operands, grain == kInOrder);
  ParallelFor(0, lead.numel(), grain,
              [&](int64_t first, int64_t last) { nest.Visit(first, last, body); });
}

Lanes::Lanes(const Tensor& tensor, int64_t axis) : starts(tensor) {
  if (tensor.rank() == 0) return;
  stride = tensor.stride(axis);
  size = tensor.size(axis);
  Dims sizes = tensor.sizes();
  Dims strides = tensor.strides();
  sizes.erase(axis);
  strides.erase(axis);
  starts = tensor.AsStrided(sizes, strides, tensor.offset());
}

}  // namespace aoti::shim
