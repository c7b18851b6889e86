#include "aoti_runner/weights/weight_packing.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/packed/linear.h"

namespace aoti::runner {
namespace {

bool RepaysPacking(DType dtype, bool is_frozen, shim::Precision precision) {
  if (shim::cpu::Rounds(dtype, precision)) return true;
  // It gains a few percent and delays the first run, so it is left to those who froze for speed.
  if (dtype == DType::kFloat32) return is_frozen;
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

WeightPacking::WeightPacking(shim::Precision precision)
    : precision_(precision), arena_(std::make_shared<Arena>()) {}

void WeightPacking::AddModel(const formats::CompiledModel& model, size_t num_weights) {
  const size_t total = uses_.size() + num_weights;
  const formats::WeightUses& uses = model.facts.weight_uses;
  for (size_t i = 0; model.source && i < model.source->weights.size(); ++i) {
    const formats::WeightSpec& spec = model.source->weights[i];
    if (spec.from_folded) continue;
    const auto found = uses.find(i);
    const bool known = found != uses.end() && found->second.name == spec.name;
    uses_.push_back(known ? std::optional(found->second) : std::nullopt);
  }
  uses_.resize(total);
}

const formats::WeightUse* WeightPacking::UseOf(size_t position) const {
  return position < uses_.size() && uses_[position] ? &*uses_[position] : nullptr;
}

bool WeightPacking::MayRound(size_t position, DType dtype, int64_t elements) const {
  const formats::WeightUse* const use = UseOf(position);
  // Integer weights stay as they are, but the activations that meet them are rounded more.
  const bool is_affected = shim::cpu::Rounds(dtype, precision_) ||
                           (ElementSize(dtype) == 1 && precision_ >= shim::Precision::kInt8);
  return elements >= shim::cpu::kLeastPackedWeight && is_affected &&
         (use == nullptr || (use->is_operand && !use->is_filter));
}

void WeightPacking::Adopt(std::span<const size_t> positions, const shim::Tensor& value,
                          const std::shared_ptr<WeightMemory>& memory) const {
  if (!value.is_constant() || value.device().type != DeviceType::kCpu ||
      value.numel() < shim::cpu::kLeastPackedWeight) {
    return;
  }
  bool is_filter = false;
  bool is_frozen = false;
  bool is_only_multiplied = true;
  for (const size_t position : positions) {
    const formats::WeightUse* const use = UseOf(position);
    is_filter |= use != nullptr && use->is_filter;
    is_frozen |= use != nullptr && use->is_frozen;
    is_only_multiplied &= use != nullptr && use->is_only_multiplied;
  }
  // Filters are never rounded.
  const shim::Precision precision = is_filter ? shim::Precision::kExact : precision_;
  shim::WeightHome::Terms terms = {
      precision, [arena = arena_](size_t bytes) { return arena->Allocate(bytes); }};
  if (memory && is_only_multiplied && RepaysPacking(value.dtype(), is_frozen, precision)) {
    const size_t offset = value.storage().data() - memory->bytes().data();
    terms.release = [memory, offset, size = value.storage().nbytes()] {
      memory->ReleasePages(offset, size);
    };
  }
  shim::WeightHome::Attach(value, std::move(terms));
}

void WeightPacking::Prepare(size_t position, const shim::Tensor& value) const {
  const formats::WeightUse* const use = UseOf(position);
  if (use == nullptr || !value.defined() || !value.is_constant() ||
      value.numel() < shim::cpu::kLeastPackedWeight)
    return;
  for (const auto& [view, outputs_first] : use->linear) {
    const shim::Tensor matrix =
        view ? value.AsStrided(view->sizes, view->strides, value.offset() + view->offset) : value;
    if (matrix.rank() != 2) continue;
    matrix.CheckInBounds();
    shim::cpu::PrepareLinear(outputs_first ? matrix : shim::Transpose(matrix, 0, 1));
  }
}

}  // namespace aoti::runner
