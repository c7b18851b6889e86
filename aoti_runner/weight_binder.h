// Makes a model use the runtime's weights instead of a copy of its own.
//
// While it is being constructed, the generated code (after 2.6) allocates
// a buffer, memcpy's each weight into it, and wraps the result as a tensor. We
// supply its memcpy and that wrapping. The copy is noted and skipped, so the
// buffer's pages are never touched, and the tensor views the original.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string_view>
#include <vector>

#include "aoti_runner/weights.h"
#include "aoti_shim/exports/blob_resolver.h"

namespace aoti::runner {

// Acts on the calling thread for as long as it exists.
class WeightBinder final : public shim::BlobResolver {
 public:
  // The stand-in for one of the model's imports, or null if it needs none.
  static void* FindHook(std::string_view name);

  // `origin` is the address at which the model believes its weights to be.
  WeightBinder(Weights& weights, const void* origin);
  ~WeightBinder() override;

  shim::Tensor Resolve(const shim::Tensor& borrowed) override;
  shim::Tensor ResolveOpaque(const void* data, const shim::onednn::OpaqueLayout& layout) override;

  // The weights that the model has declared, in its own order.
  const std::vector<shim::Tensor>& declared() const { return declared_; }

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
  static void* Mmap(void* address, size_t size, int protection, int flags, int descriptor,
                    off_t offset) noexcept;

  Weights& weights_;
  const void* origin_;
  SkippedCopy last_copy_;
  std::vector<shim::Tensor> declared_;
};

}  // namespace aoti::runner
