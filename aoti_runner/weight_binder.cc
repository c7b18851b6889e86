#include "aoti_runner/weight_binder.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>

#include "schemas/fail.h"
#include "timing/ledger.h"

namespace aoti::runner {
namespace {

// Kernels call memcpy in their inner loops. This spares them a thread-local lookup.
std::atomic<int> binders_in_process{0};

}  // namespace

void* WeightBinder::FindHook(std::string_view name) {
  if (name == "memcpy") return reinterpret_cast<void*>(&Memcpy);
  if (name == "mmap" || name == "mmap64") return reinterpret_cast<void*>(&Mmap);
  return nullptr;
}

WeightBinder::WeightBinder(const Weights& weights, const void* origin)
    : weights_(weights), packaged_(weights.packaged->bytes()), origin_(origin) {
  binders_in_process.fetch_add(1, std::memory_order_relaxed);
}

WeightBinder::~WeightBinder() { binders_in_process.fetch_sub(1, std::memory_order_relaxed); }

shim::Tensor WeightBinder::Resolve(const shim::Tensor& borrowed) {
  const auto find = [&] {
    // An empty weight has no bytes.
    if (borrowed.storage().kind() != shim::StorageKind::kBorrowed) return borrowed;
    const SkippedCopy source = Locate(borrowed.storage().data(), borrowed.storage().nbytes());
    shim::Tensor value(weights_.packaged->Carve(source.offset, source.size, weights_.kind),
                       borrowed.dtype(), borrowed.sizes(), borrowed.strides(), borrowed.offset());
    value.CheckInBounds();
    return value;
  };
  return Next(find).NewAlias();
}

shim::Tensor WeightBinder::ResolveOpaque(const void* data,
                                         const shim::onednn::OpaqueLayout& layout) {
  const auto find = [&] {
    const SkippedCopy source = Locate(data, layout.blocked_bytes());
    if (source.size < layout.blocked_bytes()) {
      Fail(ErrorCode::kUnsupported, "the oneDNN layout of a frozen weight spans ",
           layout.blocked_bytes(), " bytes, but the weight has ", source.size,
           "; the package is damaged");
    }
    // No model can write to such a weight.
    const shim::Storage storage =
        weights_.packaged->Carve(source.offset, source.size, shim::StorageKind::kConstantWeight);
    const timing::Region packing(timing::Phase::kPack);
    layout.Unblock(storage.data(), storage.data());
    return layout.View(storage);
  };
  // A replacement has the strides of this view, but must also be marked as opaque.
  return layout.View(Next(find).NewAlias().storage());
}

const Weight& WeightBinder::Next(shim::FunctionRef<shim::Tensor()> find) {
  const size_t position = count_++;
  if (!weights_.list.empty()) {
    if (position >= weights_.list.size() || !weights_.list[position].value.defined()) {
      Fail(ErrorCode::kBadFormat, "the packaged source is not that of the packaged library");
    }
    return weights_.list[position];
  }
  const shim::Tensor value = find();
  discovered_.push_back({"", value.dtype(), value.sizes().ToVector(), value.strides().ToVector(),
                         value.storage().kind(), value});
  return discovered_.back();
}

WeightBinder::SkippedCopy WeightBinder::Locate(const void* data, size_t size) const {
  // PyTorch 2.6 makes no copy: it wraps the original.
  const size_t offset = reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(origin_);
  const size_t total = packaged_.size();
  if (offset < total) return {data, offset, std::min(size, total - offset)};
  if (data != last_copy_.destination) {
    Fail(ErrorCode::kUnsupported,
         "the model sets up its weights in a way that this runtime does not know");
  }
  return last_copy_;
}

WeightBinder* WeightBinder::Active() noexcept {
  if (binders_in_process.load(std::memory_order_relaxed) == 0) [[likely]]
    return nullptr;
  return dynamic_cast<WeightBinder*>(Current());
}

void* WeightBinder::Memcpy(void* destination, const void* source, size_t size) noexcept {
  if (WeightBinder* binder = Active()) {
    const size_t total = binder->packaged_.size();
    const size_t offset =
        reinterpret_cast<uintptr_t>(source) - reinterpret_cast<uintptr_t>(binder->origin_);
    if (offset < total && size <= total - offset) {
      binder->last_copy_ = {destination, offset, size};
      return destination;
    }
  }
  return std::memcpy(destination, source, size);
}

// A model maps the end of its own file to reach appended weights.
void* WeightBinder::Mmap(void* address, size_t size, int protection, int flags, int descriptor,
                         off_t offset) noexcept {
  WeightBinder* binder = Active();
  if (binder != nullptr && descriptor >= 0 && size == binder->packaged_.size()) {
    return binder->packaged_.data();
  }
  return mmap(address, size, protection, flags, descriptor, offset);
}

}  // namespace aoti::runner
