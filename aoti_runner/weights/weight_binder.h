// Makes a model use the runtime's weights instead of a copy of its own.
//
// While it is being constructed, the generated code (after 2.6) allocates
// a buffer, memcpy's each weight into it, and wraps the result as a tensor. We
// supply its memcpy and that wrapping. The copy is noted and skipped, so the
// buffer's pages are never touched, and the tensor views the original, or
// whatever has replaced it. A model for a GPU does the same with cudaMalloc and cudaMemcpy. It gets
// no memory.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "aoti_runner/weights/weight_memory.h"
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

  // A weight as the model's library holds it.
  struct Declared {
    shim::Tensor on_host;  // A constant, carved from the packaged memory.
    Device device;
    bool is_opaque = false;
  };
  // Gives the weight that the model is to have at a position. Only a first instance has need of
  // `declared`, which must be called at most once for all instances.
  using Supply = FunctionRef<const Weight&(size_t position, FunctionRef<Declared()> declared)>;

  // `packaged` is laid out as PyTorch serialises weights, and `origin` is the address at which the
  // model believes it to be.
  WeightBinder(WeightMemory& packaged, const void* origin, Supply supply);
  ~WeightBinder() override;

  shim::Tensor Resolve(const shim::Tensor& borrowed) override;
  shim::Tensor ResolveOpaque(const void* data, const shim::opaque::OpaqueLayout& layout) override;

  // How many weights the model has declared.
  size_t count() const { return count_; }

 private:
  struct SkippedCopy {
    const void* destination = nullptr;
    size_t offset = 0;
    size_t size = 0;
  };

  // Where in the weights the `size` bytes are that the model believes to be at `data`.
  SkippedCopy Locate(const void* data, size_t size) const;

  static WeightBinder* Active() noexcept;
  static void* Memcpy(void* destination, const void* source, size_t size) noexcept;
  // Whether a binder has noted this as a copy of a weight.
  static bool Skips(void* destination, const void* source, size_t size) noexcept;
  static int CudaMalloc(void** memory, size_t size) noexcept;
  static int CudaMemcpy(void* destination, const void* source, size_t size, int kind) noexcept;
  static int32_t RawAllocate(uint64_t size, void** memory) noexcept;
  static void* Mmap(void* address, size_t size, int protection, int flags, int descriptor,
                    off_t offset) noexcept;

  WeightMemory& memory_;
  std::span<std::byte> packaged_;
  KeptMapping kept_{packaged_.data()};  // For a model whose construction fails.
  const void* origin_;
  SkippedCopy last_copy_;
  size_t count_ = 0;
  Supply supply_;
};

}  // namespace aoti::runner
