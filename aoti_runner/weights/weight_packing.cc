#include "aoti_runner/weights/weight_packing.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/packed/linear.h"

namespace aoti::runner {
namespace {

bool RepaysPacking(const formats::WeightUse& use, const shim::Tensor& value,
                   shim::Precision precision) {
  const DType dtype = value.dtype();
  if (shim::cpu::Rounds(dtype, precision)) return true;
  // It gains a few percent and delays the first run, so it is left to those who froze for speed.
  if (dtype == DType::kFloat32) return use.is_frozen;
  return dtype == DType::kBFloat16 || dtype == DType::kInt8 || dtype == DType::kUInt8;
}

}  // namespace

// Lays packed copies one after another, so that they share huge pages.
class WeightPacking::Arena {
 public:
  shim::Storage Allocate(size_t bytes) {
    constexpr size_t kChunkBytes = size_t{64} << 20;
    constexpr size_t kAlignment = shim::MemoryPool::kAlignment;
    const std::scoped_lock lock(mutex_);
    if (chunk_ == nullptr || used_ + bytes > chunk_->bytes().size()) {
      chunk_ = std::make_shared<WeightMemory>(std::max(bytes, kChunkBytes));
      used_ = 0;
    }
    const size_t offset = std::exchange(used_, (used_ + bytes + kAlignment - 1) & -kAlignment);
    return chunk_->Carve(offset, bytes, shim::StorageKind::kConstantWeight);
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<WeightMemory> chunk_;
  size_t used_ = 0;
};

WeightPacking::WeightPacking(const formats::CompiledModel& model, shim::Precision precision)
    : precision_(precision), arena_(std::make_shared<Arena>()) {
  if (!model.source) return;
  const formats::WeightUses& uses = model.facts.weight_uses;
  for (size_t i = 0; i < model.source->weights.size(); ++i) {
    const formats::WeightSpec& spec = model.source->weights[i];
    if (spec.from_folded) continue;
    const auto found = uses.find(i);
    const bool known = found != uses.end() && found->second.name == spec.name;
    uses_.push_back(known ? std::optional(found->second) : std::nullopt);
  }
}

const formats::WeightUse* WeightPacking::UseOf(size_t position) const {
  return position < uses_.size() && uses_[position] ? &*uses_[position] : nullptr;
}

bool WeightPacking::IsConstantOperand(size_t position) const {
  const formats::WeightUse* const use = UseOf(position);
  return use != nullptr && use->is_only_read && use->is_operand;
}

bool WeightPacking::MayRound(size_t position, DType dtype, int64_t elements,
                             shim::StorageKind kind) const {
  const formats::WeightUse* const use = UseOf(position);
  // Integer weights stay as they are, but the activations that meet them are rounded more.
  const bool is_affected = shim::cpu::Rounds(dtype, precision_) ||
                           (ElementSize(dtype) == 1 && precision_ >= shim::Precision::kInt8);
  return kind == shim::StorageKind::kConstantWeight && elements >= shim::cpu::kLeastPackedWeight &&
         is_affected && (use == nullptr || (use->is_operand && !use->is_filter));
}

void WeightPacking::Adopt(size_t position, const shim::Tensor& value,
                          const std::shared_ptr<WeightMemory>& memory) const {
  if (!value.is_constant() || value.device().type != DeviceType::kCpu ||
      value.numel() < shim::cpu::kLeastPackedWeight) {
    return;
  }
  const formats::WeightUse* const use = UseOf(position);
  // Filters are never rounded.
  const bool is_filter = use != nullptr && use->is_filter;
  const shim::Precision precision = is_filter ? shim::Precision::kExact : precision_;
  shim::WeightHome::Terms terms = {
      precision, [arena = arena_](size_t bytes) { return arena->Allocate(bytes); }};
  if (use != nullptr && use->is_only_multiplied && RepaysPacking(*use, value, precision)) {
    const size_t offset = value.storage().data() - memory->bytes().data();
    terms.release = [memory, offset, size = value.storage().nbytes()] {
      memory->ReleasePages(offset, size);
    };
  }
  shim::WeightHome::Attach(value, std::move(terms));
}

void WeightPacking::Prepare(size_t position, const shim::Tensor& value) const {
  const formats::WeightUse* const use = UseOf(position);
  if (use == nullptr || !value.defined() || value.numel() < shim::cpu::kLeastPackedWeight) return;
  for (const auto& [view, outputs_first] : use->linear) {
    const shim::Tensor matrix =
        view ? value.AsStrided(view->sizes, view->strides, value.offset() + view->offset) : value;
    if (matrix.rank() != 2) continue;
    matrix.CheckInBounds();
    shim::cpu::PrepareLinear(outputs_first ? matrix : shim::Transpose(matrix, 0, 1));
  }
}

}  // namespace aoti::runner
