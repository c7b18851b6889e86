#include "aoti_runner/weights/weight_binder.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <utility>

#include "aoti_shim/adapter/symbol_table.h"
#include "aoti_shim/cuda/client.h"
#include "base/fail.h"
#include "base/ledger.h"
#include "base/newer_pytorch.h"

namespace aoti::runner {
namespace {

constexpr std::string_view kRawAllocate = "aoti_torch_cuda_caching_allocator_raw_alloc";

// Kernels call memcpy in their inner loops. This spares them a thread-local lookup.
std::atomic<int> binders_in_process{0};

thread_local const void* kept_mapping = nullptr;

int Munmap(void* address, size_t size) noexcept {
  return address == kept_mapping ? 0 : munmap(address, size);
}

// What a model gets for the device memory that its weights would fill. No page can be there.
void* NoMemory() { return reinterpret_cast<void*>(uintptr_t{1} << 62); }

// The library is loaded, so the lookup cannot fail.
template <typename Function>
Function* RuntimeFunction(const char* name) noexcept {
  return reinterpret_cast<Function*>(shim::cuda::FindRuntimeFunction(name));
}

int CudaFree(void* memory) noexcept {
  return memory == NoMemory() ? 0 : RuntimeFunction<int(void*)>("cudaFree")(memory);
}

}  // namespace

KeptMapping::KeptMapping(const void* address) noexcept
    : outer_(std::exchange(kept_mapping, address)) {}

KeptMapping::~KeptMapping() { kept_mapping = outer_; }

void* WeightBinder::FindGpuHook(std::string_view name) {
  if (name == "cudaMalloc") return reinterpret_cast<void*>(&CudaMalloc);
  if (name == "cudaMemcpy") return reinterpret_cast<void*>(&CudaMemcpy);
  if (name == "cudaFree") return reinterpret_cast<void*>(&CudaFree);
  // Its counterpart ignores an address that it does not know.
  return name == kRawAllocate ? reinterpret_cast<void*>(&RawAllocate) : nullptr;
}

void* WeightBinder::FindHook(std::string_view name) {
  if (name == "memcpy") return reinterpret_cast<void*>(&Memcpy);
  if (name == "mmap" || name == "mmap64") return reinterpret_cast<void*>(&Mmap);
  if (name == "munmap") return reinterpret_cast<void*>(&Munmap);
  return nullptr;
}

WeightBinder::WeightBinder(WeightMemory& packaged, const void* origin, Supply supply)
    : memory_(packaged), packaged_(packaged.bytes()), origin_(origin), supply_(supply) {
  binders_in_process.fetch_add(1, std::memory_order_relaxed);
}

WeightBinder::~WeightBinder() { binders_in_process.fetch_sub(1, std::memory_order_relaxed); }

shim::Tensor WeightBinder::Resolve(const shim::Tensor& borrowed) {
  const auto declared = [&]() -> Declared {
    // An empty weight has no bytes.
    if (borrowed.storage().kind() != shim::StorageKind::kBorrowed) {
      return {borrowed, borrowed.device()};
    }
    const SkippedCopy source = Locate(borrowed.storage().data(), borrowed.storage().nbytes());
    const shim::Tensor value(
        memory_.Carve(source.offset, source.size, shim::StorageKind::kConstantWeight),
        borrowed.dtype(), borrowed.sizes(), borrowed.strides(), borrowed.offset());
    value.CheckInBounds();
    return {value, borrowed.device()};
  };
  return supply_(count_++, declared).NewAlias();
}

shim::Tensor WeightBinder::ResolveOpaque(const void* data,
                                         const shim::opaque::OpaqueLayout& layout) {
  const auto declared = [&]() -> Declared {
    const SkippedCopy source = Locate(data, layout.blocked_bytes());
    layout.CheckFits(source.size);
    const shim::Storage storage =
        memory_.Carve(source.offset, source.size, shim::StorageKind::kConstantWeight);
    const timing::Region packing(timing::Phase::kPack);
    layout.Unblock(storage.data(), storage.data());
    return {layout.View(storage), Device{}, /*is_opaque=*/true};
  };
  // A replacement has the strides of this view, but must also be marked as opaque.
  return layout.View(supply_(count_++, declared).NewAlias().storage());
}

WeightBinder::SkippedCopy WeightBinder::Locate(const void* data, size_t size) const {
  // PyTorch 2.6 makes no copy: it wraps the original.
  const size_t offset = reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>(origin_);
  const size_t total = packaged_.size();
  if (offset < total) return {data, offset, std::min(size, total - offset)};
  if (data != last_copy_.destination) {
    Fail(ErrorCode::kUnsupported, "cannot follow how the model sets up its weights",
         kFromNewerPyTorch);
  }
  return last_copy_;
}

WeightBinder* WeightBinder::Active() noexcept {
  if (binders_in_process.load(std::memory_order_relaxed) == 0) [[likely]]
    return nullptr;
  return dynamic_cast<WeightBinder*>(Current());
}

inline bool WeightBinder::Skips(void* destination, const void* source, size_t size) noexcept {
  WeightBinder* const binder = Active();
  if (binder == nullptr) return false;
  const size_t total = binder->packaged_.size();
  const size_t offset =
      reinterpret_cast<uintptr_t>(source) - reinterpret_cast<uintptr_t>(binder->origin_);
  if (offset >= total || size > total - offset) return false;
  binder->last_copy_ = {destination, offset, size};
  return true;
}

void* WeightBinder::Memcpy(void* destination, const void* source, size_t size) noexcept {
  return Skips(destination, source, size) ? destination : std::memcpy(destination, source, size);
}

int WeightBinder::CudaMemcpy(void* destination, const void* source, size_t size,
                             int kind) noexcept {
  if (Skips(destination, source, size)) return 0;
  return RuntimeFunction<int(void*, const void*, size_t, int)>("cudaMemcpy")(destination, source,
                                                                             size, kind);
}

int WeightBinder::CudaMalloc(void** memory, size_t size) noexcept {
  if (Active() == nullptr) return RuntimeFunction<int(void**, size_t)>("cudaMalloc")(memory, size);
  *memory = NoMemory();
  return 0;
}

int32_t WeightBinder::RawAllocate(uint64_t size, void** memory) noexcept {
  if (Active() != nullptr) return CudaMalloc(memory, size);
  return reinterpret_cast<decltype(&RawAllocate)>(shim::FindShimSymbol(kRawAllocate))(size, memory);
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
