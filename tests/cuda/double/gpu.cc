#include "tests/cuda/double/gpu.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <utility>

namespace aoti::fake {
namespace {

// Addresses are never used twice, so a stale pointer names no allocation.
constexpr size_t kArenaBytes = size_t{1} << 38;
constexpr size_t kPage = 4096;

size_t WholePages(size_t bytes) { return (bytes + kPage - 1) / kPage * kPage; }

template <typename T>
void ReadSetting(const char* name, T& setting) {
  if (const char* text = std::getenv(name)) setting = static_cast<T>(std::stoll(text));
}

}  // namespace

void Demand(bool condition, const char* rule) {
  if (condition) return;
  std::fprintf(stderr, "CUDA was misused: %s\n", rule);
  std::abort();
}

Gpu::Access::Access() {
  static Gpu* const gpu = new Gpu;
  gpu_ = gpu;
  lock_ = std::unique_lock(gpu->mutex_);
}

Gpu::Gpu()
    : arena_(static_cast<std::byte*>(mmap(nullptr, kArenaBytes, PROT_NONE,
                                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  Demand(arena_ != MAP_FAILED, "the double needs more address space");
  ReadSetting("FAKE_CUDA_DRIVER", machine.has_driver);
  ReadSetting("FAKE_CUDA_DEVICES", machine.devices);
  ReadSetting("FAKE_CUDA_CAPABILITY", machine.capability);
  ReadSetting("FAKE_CUDA_MEMORY", machine.memory);
}

std::optional<int>& Gpu::ThreadDevice() {
  thread_local std::optional<int> device;
  return device;
}

void*& Gpu::OwnContext() {
  thread_local void* context = nullptr;
  return context;
}

int Gpu::UseDevice() { return ThreadDevice().emplace(ThreadDevice().value_or(0)); }

void* Gpu::Allocate(size_t bytes) {
  const int device = UseDevice();
  if (bytes > machine.memory - std::min(machine.memory, BytesInUse(device))) return nullptr;
  std::byte* const memory = arena_ + arena_used_;
  const size_t span = WholePages(bytes);
  arena_used_ += span + kPage;
  allocations_[memory] = {bytes, device};
  ++records.allocations;
  // Poisoning all of a workspace would only take time.
  constexpr size_t kPoisonedBytes = size_t{1} << 20;
  Expose([&] { std::memset(memory, 0xff, std::min(span, kPoisonedBytes)); });
  return memory;
}

bool Gpu::Free(void* memory) {
  const auto found = allocations_.find(static_cast<std::byte*>(memory));
  if (found == allocations_.end()) return false;
  madvise(memory, WholePages(found->second.bytes), MADV_DONTNEED);
  allocations_.erase(found);
  return true;
}

size_t Gpu::BytesInUse(int device) const {
  size_t total = 0;
  for (const auto& [memory, allocation] : allocations_) {
    if (allocation.device == device) total += allocation.bytes;
  }
  return total;
}

std::optional<int> Gpu::DeviceOf(const void* memory, size_t bytes) const {
  const auto* const first = static_cast<const std::byte*>(memory);
  auto found = allocations_.upper_bound(first);
  if (found == allocations_.begin()) return std::nullopt;
  --found;
  if (first + bytes > found->first + found->second.bytes) return std::nullopt;
  return found->second.device;
}

cudaStream_t Gpu::NewStream() {
  streams_.push_back({.device = UseDevice(), .id = streams_.size() + 1});
  return reinterpret_cast<cudaStream_t>(&streams_.back());
}

Stream& Gpu::StreamOf(cudaStream_t handle) {
  if (handle != nullptr && handle != cudaStreamLegacy) return *reinterpret_cast<Stream*>(handle);
  Stream*& stream = default_streams_[UseDevice()];
  if (stream == nullptr) stream = reinterpret_cast<Stream*>(NewStream());
  return *stream;
}

cudaError_t Gpu::Enqueue(cudaStream_t handle, Work work) {
  Stream& stream = StreamOf(handle);
  if (machine.fault != cudaSuccess) return machine.fault;
  if (stream.device != UseDevice()) return cudaErrorInvalidResourceHandle;
  if (stream.captured) {
    stream.captured->push_back(std::move(work));
  } else {
    stream.queue.push_back(std::move(work));
  }
  return cudaSuccess;
}

Mark Gpu::MarkNow(cudaStream_t handle) {
  Stream& stream = StreamOf(handle);
  return {&stream, stream.finished + stream.queue.size()};
}

void Gpu::RunUntil(Mark mark) {
  if (mark.is_reached()) return;
  Expose([&] {
    while (!mark.is_reached()) {
      const Work work = std::move(mark.stream->queue.front());
      mark.stream->queue.pop_front();
      ++mark.stream->finished;
      work();
    }
  });
}

cudaError_t Gpu::Synchronize(cudaStream_t handle) {
  Stream& stream = StreamOf(handle);
  if (stream.captured) {
    stream.capture_failed = true;
    return cudaErrorStreamCaptureUnsupported;
  }
  ++records.waits;
  RunUntil(MarkNow(handle));
  return machine.fault;
}

cudaError_t Gpu::SynchronizeDevice(int device) {
  // The newest first, so that nothing relies on the order in which streams were made.
  for (size_t i = streams_.size(); i-- > 0;) {
    if (streams_[i].device != device) continue;
    const cudaError_t status = Synchronize(reinterpret_cast<cudaStream_t>(&streams_[i]));
    if (status == cudaErrorStreamCaptureUnsupported) return status;
  }
  return machine.fault;
}

void Gpu::Expose(const Work& work) {
  if (exposures_++ == 0) mprotect(arena_, arena_used_, PROT_READ | PROT_WRITE);
  work();
  if (--exposures_ == 0) mprotect(arena_, arena_used_, PROT_NONE);
}

}  // namespace aoti::fake
