#include "aoti_shim/cpu/packed/kernels/packing.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

// clang-format off
#include "aoti_shim/cpu/simd/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/packed/kernels/packing.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

#include "aoti_shim/cpu/packed/kernels/elements-inl.h"
#include "aoti_shim/cpu/packed/kernels/rounding-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace packed {
namespace {

// For weights that are contiguous along the sum: a transpose of words.
[[gnu::flatten]] void PackByTransposing(const PanelSource& s, PanelRows to) {
  constexpr int64_t kSquareBytes = kLanes * sizeof(uint32_t);
  const int64_t bytes = s.depth * s.element_bytes;
  for (int64_t col = 0; col < to.width; col += kLanes) {
    for (int64_t done = 0; done < bytes; done += kSquareBytes) {
      const int64_t count = std::min(kSquareBytes, bytes - done);
      const auto* const from = reinterpret_cast<const uint8_t*>(s.data) + done;
      Vector square[kLanes];
      if (HWY_LIKELY(count == kSquareBytes && col + kLanes <= s.cols)) {
        AOTI_UNROLL
        for (int64_t i = 0; i < kLanes; ++i) {
          square[i] = hn::BitCast(kFloats, hn::LoadU(kUInt8s, from + (col + i) * s.col_stride));
          // The rows are too short for the processor to see the next ones coming.
          __builtin_prefetch(from + (col + kLanes + i) * s.col_stride, 0, 2);
        }
      } else {
        HWY_ALIGN float edge[kLanes][kLanes] = {};
        for (int64_t i = 0; i < std::min(kLanes, s.cols - col); ++i) {
          std::memcpy(edge[i], from + (col + i) * s.col_stride, count);
        }
        AOTI_UNROLL
        for (int64_t i = 0; i < kLanes; ++i) square[i] = hn::Load(kFloats, edge[i]);
      }
      TransposeSquare(square);
      uint32_t* const words = to.From(done / 4).words + col;
      AOTI_UNROLL
      for (int64_t i = 0; i < kLanes; ++i) {
        if (4 * i < count) hn::Store(hn::BitCast(kWords, square[i]), kWords, words + i * to.width);
      }
    }
  }
}

template <typename Element>
HWY_INLINE Words LoadElements(const std::byte* from, int64_t stride, int64_t count) {
  HWY_ALIGN Element gathered[kLanes] = {};
  if (stride != sizeof(Element)) {
    for (int64_t i = 0; i < std::min(kLanes, count); ++i) {
      std::memcpy(gathered + i, from + i * stride, sizeof(Element));
    }
    from = reinterpret_cast<const std::byte*>(gathered);
  }
  const auto values =
      LoadNarrow(reinterpret_cast<const Element*>(from), std::max<int64_t>(count, 0));
  if constexpr (sizeof(Element) == sizeof(uint32_t)) {
    return values;
  } else {
    return hn::PromoteTo(kWords, values);
  }
}

// For any strides, and fast where the outputs are contiguous.
template <typename Element>
[[gnu::flatten]] void PackByInterleaving(const PanelSource& s, PanelRows to) {
  constexpr int64_t kPerWord = 4 / sizeof(Element);
  constexpr int64_t kRowsAhead = 16;
  for (int64_t k = 0; k < s.depth; k += kPerWord, to = to.From(1)) {
    for (int64_t col = 0; col < to.width; col += kLanes) {
      Words words = hn::Zero(kWords);
      for (int64_t i = 0; i < std::min(kPerWord, s.depth - k); ++i) {
        const std::byte* const from = s.data + (k + i) * s.depth_stride + col * s.col_stride;
        __builtin_prefetch(from + kRowsAhead * s.depth_stride);
        const Words elements = LoadElements<Element>(from, s.col_stride, s.cols - col);
        words = hn::Or(words, hn::ShiftLeftSame(elements, static_cast<int>(i * 32 / kPerWord)));
      }
      hn::Store(words, kWords, to.words + col);
    }
  }
}

void Pack(const PanelSource& source, PanelRows to) {
  if (source.depth_stride == source.element_bytes) return PackByTransposing(source, to);
  if (source.element_bytes == 1) return PackByInterleaving<uint8_t>(source, to);
  if (source.element_bytes == 2) return PackByInterleaving<uint16_t>(source, to);
  PackByInterleaving<uint32_t>(source, to);
}

void SumBytes(PanelRows from, int64_t steps, uint32_t* sums) {
  for (int64_t col = 0; col < from.width; col += kLanes) {
    Int32s sum = hn::Zero(kInt32s);
    for (int64_t step = 0; step < steps; ++step) {
      const Words words = hn::Load(kWords, from.From(step).words + col);
      sum = hn::Add(sum, hn::SumsOf4(hn::BitCast(kInt8s, words)));
    }
    hn::Store(hn::BitCast(kWords, sum), kWords, sums + col);
  }
}

void AddMultiples(PanelRows from, int64_t rows, int32_t factor, uint32_t* to) {
  const Words factors = hn::Set(kWords, static_cast<uint32_t>(factor));
  for (int64_t col = 0; col < from.width; col += kLanes) {
    Words sum = hn::Zero(kWords);
    for (int64_t row = 0; row < rows; ++row)
      sum = hn::Add(sum, hn::Load(kWords, from.From(row).words + col));
    hn::Store(hn::Add(hn::Load(kWords, to + col), hn::Mul(sum, factors)), kWords, to + col);
  }
}

[[gnu::flatten]] void PackNibbles(const uint8_t* from, int64_t stride, int64_t count, int64_t cols,
                                  uint32_t* low, uint32_t* high) {
  const Words mask = hn::Set(kWords, 0x0F0F0F0F);
  for (int64_t col = 0; col < cols; col += kLanes) {
    Words quads[2] = {hn::Zero(kWords), hn::Zero(kWords)};
    AOTI_UNROLL
    for (int i = 0; i < 8; ++i) {
      if (i >= count) break;
      const Words bytes = hn::PromoteTo(kWords, LoadNarrow(from + i * stride + col, cols - col));
      quads[i / 4] = hn::Or(quads[i / 4], hn::ShiftLeftSame(bytes, Int4Shift(i % 4)));
    }
    StoreNarrow(hn::BitwiseIfThenElse(mask, quads[0], hn::ShiftLeft<4>(quads[1])), low + col,
                cols - col);
    StoreNarrow(hn::BitwiseIfThenElse(mask, hn::ShiftRight<4>(quads[0]), quads[1]), high + col,
                cols - col);
  }
}

constexpr PackingKernels kKernels = {
    Pack, SumBytes, AddMultiples, PackNibbles, RoundToBFloat16, RoundToInt8, RoundToInt4};

}  // namespace
}  // namespace packed

const PackingKernels* GetPackingKernels() { return &packed::kKernels; }

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(GetPackingKernels);

const PackingKernels& PackingKernels::Best() { return *HWY_DYNAMIC_DISPATCH(GetPackingKernels)(); }

}  // namespace aoti::shim::cpu
#endif
