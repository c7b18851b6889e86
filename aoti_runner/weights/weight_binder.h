// Makes a model use the runtime's weights instead of a copy of its own.
//
// While it is being constructed, the generated code (after 2.6) allocates
// a buffer, memcpy's each weight into it, and wraps the result as a tensor. We
// supply its memcpy and that wrapping. The copy is noted and skipped, so the
// buffer's pages are never touched, and the tensor views the original, or
// whatever has replaced it. A model for a GPU does the same with cudaMalloc and cudaMemcpy. It gets
// no memory, and the first instance's weights are each moved to the device.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "aoti_runner/weights/weights.h"
#include "aoti_shim/adapter/blob_resolver.h"
#include "base/function_ref.h"

namespace aoti::runner {

// A model with appended weights believes that it mapped them, and from PyTorch 2.16 unmaps them
// when it is destroyed. While this exists, the calling thread's models cannot unmap `address`.
class KeptMapping {
 public:
  explicit KeptMapping(const void* address) noexcept;
  KeptMapping(const KeptMapping&) = delete;
  KeptMapping& operator=(const KeptMapping&) = delete;
  ~KeptMapping();

 private:
  const void* outer_;
};

// Acts on the calling thread for as long as it exists.
class WeightBinder final : public shim::BlobResolver {
 public:
  // The stand-in for one of the model's imports, or null if it needs none.
  static void* FindHook(std::string_view name);
  // The further ones for a CUDA model.
  static void* FindGpuHook(std::string_view name);

  // `origin` is the address at which the model believes its weights to be.
  WeightBinder(const Weights& weights, const void* origin);
  ~WeightBinder() override;

  shim::Tensor Resolve(const shim::Tensor& borrowed) override;
  shim::Tensor ResolveOpaque(const void* data, const shim::opaque::OpaqueLayout& layout) override;

  // How many weights the model has declared.
  size_t count() const { return count_; }
  // Those weights, without their names, if `weights` did not yet list them.
  std::vector<Weight> TakeDiscovered() { return std::move(discovered_); }

 private:
  struct SkippedCopy {
    const void* destination = nullptr;
    size_t offset = 0;
    size_t size = 0;
  };

  // Where in the weights the `size` bytes are that the model believes to be at `data`.
  SkippedCopy Locate(const void* data, size_t size) const;

  // The weight that the model declares next. If it is not listed, `find` gives its value.
  const Weight& Next(FunctionRef<shim::Tensor(size_t position)> find);

  static WeightBinder* Active() noexcept;
  static void* Memcpy(void* destination, const void* source, size_t size) noexcept;
  // Whether a binder has noted this as a copy of a weight.
  static bool Skips(void* destination, const void* source, size_t size) noexcept;
  static int CudaMalloc(void** memory, size_t size) noexcept;
  static int CudaMemcpy(void* destination, const void* source, size_t size, int kind) noexcept;
  static int32_t RawAllocate(uint64_t size, void** memory) noexcept;
  static void* Mmap(void* address, size_t size, int protection, int flags, int descriptor,
                    off_t offset) noexcept;

  const Weights& weights_;
  std::span<std::byte> packaged_;
  KeptMapping kept_{packaged_.data()};  // For a model whose construction fails.
  const void* origin_;
  SkippedCopy last_copy_;
  size_t count_ = 0;
  std::vector<Weight> discovered_;
};

}  // namespace aoti::runner
