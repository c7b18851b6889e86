// How PyTorch packs an [n, k] weight of 4-bit numbers on the CPU.
//
// The n outputs are cut into blocks, stored one after another. A block of `width` outputs
// is k rows of width / 2 bytes. The block size, and which two outputs share a byte, depend
// on the instruction set that PyTorch ran with. The packed tensor does not record it.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace aoti::shim::cpu {

struct Int4Layout {
  bool operator==(const Int4Layout&) const = default;

  // Whether byte j of a row holds outputs 2j and 2j + 1, rather than j and j + width / 2.
  bool pairs_neighbours(int64_t width) const { return !vectorized || width != block_size; }

  // The output within a block that half-byte `position` holds, counting all low halves first.
  int64_t OutputAt(int64_t position, int64_t width) const {
    if (!pairs_neighbours(width)) return position;
    return position < width / 2 ? 2 * position : 2 * position - width + 1;
  }

  int64_t block_size;
  bool vectorized;
};

inline constexpr Int4Layout kAvx512Int4Layout = {64, true};
inline constexpr Int4Layout kAvx2Int4Layout = {32, true};
inline constexpr Int4Layout kPlainInt4Layout = {32, false};

// For "avx512", "avx2" or "default".
std::optional<Int4Layout> Int4LayoutFor(std::string_view capability);

// The one that ATEN_CPU_CAPABILITY names.
std::optional<Int4Layout> NamedInt4Layout();

// The layout that PyTorch would use in this process: the one that is named, or else the CPU's.
Int4Layout HostInt4Layout();

// States the layout of the model that this thread runs, or that it is unknown.
class Int4LayoutScope {
 public:
  // `layout` must outlive it.
  explicit Int4LayoutScope(const std::optional<Int4Layout>& layout);
  Int4LayoutScope(const Int4LayoutScope&) = delete;
  Int4LayoutScope& operator=(const Int4LayoutScope&) = delete;
  ~Int4LayoutScope();

  // Outside any scope, it is the host's.
  static std::optional<Int4Layout> Current();

 private:
  const std::optional<Int4Layout>* outer_;
};

}  // namespace aoti::shim::cpu
