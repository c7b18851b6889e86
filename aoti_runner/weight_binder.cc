#include "aoti_runner/weight_binder.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>

#include "schemas/fail.h"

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

WeightBinder::WeightBinder(Weights& weights, const void* origin)
    : weights_(weights), origin_(origin) {
  binders_in_process.fetch_add(1, std::memory_order_relaxed);
}

WeightBinder::~WeightBinder() { binders_in_process.fetch_sub(1, std::memory_order_relaxed); }

shim::Tensor WeightBinder::Resolve(const shim::Tensor& borrowed) {
  if (borrowed.storage().kind() != shim::StorageKind::kBorrowed) {
    return declared_.emplace_back(borrowed);  // An empty weight, which has no bytes.
  }
  const SkippedCopy source = Locate(borrowed.storage().data(), borrowed.storage().nbytes());
  const shim::Tensor weight(weights_.StorageAt(source.offset, source.size), borrowed.dtype(),
                            borrowed.sizes(), borrowed.strides(), borrowed.offset());
  weight.CheckInBounds();
  return declared_.emplace_back(weight);
}

shim::Tensor WeightBinder::ResolveOpaque(const void* data,
                                         const shim::onednn::OpaqueLayout& layout) {
  const SkippedCopy source = Locate(data, layout.blocked_bytes());
  if (source.size < layout.blocked_bytes()) {
    Fail(ErrorCode::kUnsupported, "the oneDNN layout of a frozen weight spans ",
         layout.blocked_bytes(), " bytes, but the weight has ", source.size,
         "; the package is damaged");
  }
  const auto unblock = [&](std::byte* bytes) { layout.Unblock(bytes, bytes); };
  return declared_.emplace_back(
      layout.View(weights_.RewrittenStorageAt(source.offset, source.size, unblock)));
}

WeightBinder::SkippedCopy WeightBinder::Locate(const void* data, size_t size) const {
  // PyTorch 2.6 makes no copy: it wraps the original.
  const size_t offset = reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(origin_);
  const size_t total = weights_.bytes().size();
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
    const size_t total = binder->weights_.bytes().size();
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
  if (binder != nullptr && descriptor >= 0 && size == binder->weights_.bytes().size()) {
    return binder->weights_.bytes().data();
  }
  return mmap(address, size, protection, flags, descriptor, offset);
}

}  // namespace aoti::runner
