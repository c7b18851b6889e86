#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "aoti_shim/core/storage.h"

namespace aoti::runner {

// Zeroed memory for the weights that arrive together, in a package or an update.
// Each weight gives its pages back when it goes, whatever becomes of the others.
class WeightMemory : public std::enable_shared_from_this<WeightMemory> {
 public:
  // Huge pages are quicker to fill and to read. Small ones suit memory of which little is touched.
  enum class Pages : uint8_t { kHuge, kSmall };

  // Weights follow each other at multiples of this, as PyTorch pads them in a package.
  static size_t Padded(size_t size) { return (size + 63) / 64 * 64; }

  explicit WeightMemory(size_t size, Pages pages = Pages::kHuge);
  WeightMemory(const WeightMemory&) = delete;
  WeightMemory& operator=(const WeightMemory&) = delete;
  ~WeightMemory();

  std::span<std::byte> bytes() const { return bytes_; }

  // The storage of one weight, which keeps this object alive. No two may overlap.
  shim::Storage Carve(size_t offset, size_t size, shim::StorageKind kind);

  // Gives back the pages that lie wholly in that range. They read as zeros afterwards.
  void ReleasePages(size_t offset, size_t size) noexcept;

 private:
  std::span<std::byte> bytes_;
};

}  // namespace aoti::runner
