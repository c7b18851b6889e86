#include "aoti_shim/cpu/packed/kernels/tiles.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

// clang-format off
#include "aoti_shim/cpu/simd/dot_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/packed/kernels/tiles.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

#include "aoti_shim/cpu/packed/kernels/arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace packed {
namespace {

constexpr int64_t kWordBytes = sizeof(uint32_t);

#define AOTI_FOR_EACH_SUM(i, v) \
  AOTI_UNROLL                   \
  for (int64_t i = 0; i < kRows; ++i) AOTI_UNROLL for (int64_t v = 0; v < kVectors; ++v)

HWY_INLINE void FetchNext(WeightFetch& fetch) {
  __builtin_prefetch(fetch.next, 0, 2);
  fetch.next += fetch.pace;
}

template <typename Products, int64_t kRows, int64_t kVectors>
HWY_INLINE void AddSteps(typename Products::Sum (&sums)[kRows][kVectors],
                         const std::byte* const (&inputs)[kRows], int64_t offset,
                         const uint32_t* words, int64_t steps, WeightFetch& fetch) {
  const uint32_t* const end = words + steps * kVectors * kLanes;
  do {
    AOTI_UNROLL
    for (int64_t part = 0; part < Products::kParts; ++part) {
      // Hides that each part loads the same words, for which there are no registers to spare.
      if (kRows > 2) asm volatile("" : "+r"(words));
      Words weights[kVectors];
      AOTI_UNROLL
      for (int64_t v = 0; v < kVectors; ++v) {
        weights[v] = Products::Part(hn::Load(kWords, words + v * kLanes), part);
        if (part == 0 && v * kLanes % kFloatsPerLine == 0) FetchNext(fetch);
      }
      AOTI_UNROLL
      for (int64_t i = 0; i < kRows; ++i) {
        uint32_t word = 0;
        std::memcpy(&word, inputs[i] + offset + part * kWordBytes, kWordBytes);
        const Words x = hn::Set(kWords, word);
        AOTI_UNROLL
        for (int64_t v = 0; v < kVectors; ++v) Products::Add(sums[i][v], x, weights[v]);
      }
    }
    offset += Products::kParts * kWordBytes;
    words += kVectors * kLanes;
  } while (words != end);
}

template <bool kToWrite>
HWY_INLINE void FetchRow(const RowFetch& fetch, int64_t slot) {
  const std::byte* const row = fetch.first + slot * fetch.stride;
  for (int64_t i = 0; i < fetch.bytes; i += kFloatsPerLine * kWordBytes) {
#if HWY_TARGET <= HWY_AVX2
    // The builtin would only read the line, and leave the store to take it from another core.
    if (kToWrite) {
      asm volatile("prefetchw %a0" : : "p"(row + i));
      continue;
    }
#endif
    __builtin_prefetch(row + i, kToWrite, 2);
  }
}

HWY_NOINLINE void FetchOutputRows(const Tiles& t, int64_t first, int64_t count) {
  for (int64_t i = first; i < std::min(first + count, t.row_count); ++i) {
    FetchRow<true>(t.output, t.rows[i].slot);
    FetchRow<false>(t.other, t.rows[i].slot);
  }
}

// The rows of a tile. A short one repeats its last.
template <int64_t kRows>
struct RowsOfTile {
  HWY_INLINE RowsOfTile(const Tiles& t, int64_t first) {
    AOTI_UNROLL
    for (int64_t i = 0; i < kRows; ++i) {
      rows[i] = &t.rows[std::min(first + i, t.row_count - 1)];
      inputs[i] = t.input + rows[i]->input;
    }
  }

  HWY_INLINE uint32_t* Sums(const Tiles& t, int64_t i) const {
    return t.sums + rows[i]->slot * kPanelCols;
  }

  // Continued sums start from 0 too, and join the earlier ones at the end, which rounds less.
  template <typename Tag, int64_t kVectors>
  HWY_INLINE static void Start(Tag tag, const Tiles& t, int64_t col,
                               hn::Vec<Tag> (&sums)[kRows][kVectors]) {
    HWY_ALIGN static constexpr uint32_t kZeros[kPanelCols] = {};
    const uint32_t* const initial = (t.initial != nullptr ? t.initial : kZeros) + col;
    AOTI_FOR_EACH_SUM(i, v) sums[i][v] = hn::BitCast(tag, hn::Load(kWords, initial + v * kLanes));
  }

  template <typename Tag, int64_t kVectors>
  HWY_INLINE void End(Tag tag, const Tiles& t, int64_t col,
                      hn::Vec<Tag> (&sums)[kRows][kVectors]) const {
    if (t.initial == nullptr) {
      AOTI_FOR_EACH_SUM(i, v) {
        sums[i][v] =
            hn::Add(sums[i][v], hn::BitCast(tag, hn::Load(kWords, Sums(t, i) + col + v * kLanes)));
      }
    }
    AOTI_FOR_EACH_SUM(i, v) {
      hn::Store(hn::BitCast(kWords, sums[i][v]), kWords, Sums(t, i) + col + v * kLanes);
    }
  }

  const TileRow* rows[kRows];
  const std::byte* inputs[kRows];
};

// Each kind of tile has Solve<kRows>(tiles, first, end), for the tiles that start in those rows.
template <typename Products, int64_t kVectors>
struct PlainTile {
  template <int64_t kRows>
  [[gnu::flatten]] HWY_NOINLINE static void Solve(Tiles& shared, int64_t first, int64_t end) {
    Tiles t = shared;  // A copy that stores cannot alias.
    for (; first < end; first += kRows) {
      FetchOutputRows(shared, first, kRows);
      const RowsOfTile<kRows> tile(t, first);
      typename Products::Sum sums[kRows][kVectors];
      tile.Start(Products::kSums, t, 0, sums);
      for (const Run* run = t.runs; run != t.runs + t.run_count; ++run) {
        AddSteps<Products>(sums, tile.inputs, run->input, t.panel + run->step * kVectors * kLanes,
                           run->steps, t.fetch);
      }
      tile.End(Products::kSums, t, 0, sums);
    }
    shared.fetch = t.fetch;
  }
};

template <typename Element, int64_t kVectors>
struct DepthwiseTile {
  static constexpr bool kIsByte = std::is_same_v<Element, uint8_t>;
  using Products = std::conditional_t<kIsByte, PairProducts, Float32Products>;

  static HWY_INLINE Words LoadChannels(const std::byte* from) {
    const auto values =
        hn::LoadU(hn::Rebind<Element, Floats>(), reinterpret_cast<const Element*>(from));
    if constexpr (std::is_same_v<Element, float>) {
      return hn::BitCast(kWords, values);
    } else {
      return hn::BitCast(kWords, hn::PromoteTo(Products::kSums, values));
    }
  }

  template <int64_t kRows>
  [[gnu::flatten]] HWY_NOINLINE static void Solve(Tiles& shared, int64_t first, int64_t end) {
    const Tiles t = shared;
    for (; first < end; first += kRows) {
      FetchOutputRows(shared, first, kRows);
      const RowsOfTile<kRows> tile(t, first);
      typename Products::Sum sums[kRows][kVectors];
      tile.Start(Products::kSums, t, 0, sums);
      for (const Run* run = t.runs; run != t.runs + t.run_count; ++run) {
        const uint32_t* const weights = t.panel + run->step * kVectors * kLanes;
        AOTI_FOR_EACH_SUM(i, v) {
          const Words x = LoadChannels(tile.inputs[i] + run->input + v * kLanes * sizeof(Element));
          Products::Add(sums[i][v], x, hn::Load(kWords, weights + v * kLanes));
        }
      }
      tile.End(Products::kSums, t, 0, sums);
    }
  }
};

// For groups of a few channels. Step j of a tap spreads channel j of each group over that group.
template <typename Element>
struct NarrowGroupTile {
  using Depthwise = DepthwiseTile<Element, 1>;
  using Products = Depthwise::Products;

  template <int64_t kRows>
  [[gnu::flatten]] HWY_NOINLINE static void Solve(Tiles& shared, int64_t first, int64_t end) {
    const Tiles t = shared;
    const auto last = static_cast<uint32_t>(t.group_width - 1);
    const Words starts = hn::AndNot(hn::Set(kWords, last), hn::Iota(kWords, 0));
    const int64_t width = t.vectors * kLanes;
    for (; first < end; first += kRows) {
      FetchOutputRows(shared, first, kRows);
      const RowsOfTile<kRows> tile(t, first);
      for (int64_t col = 0; col < width; col += kLanes) {
        typename Products::Sum sums[kRows][1];
        tile.Start(Products::kSums, t, col, sums);
        for (const Run* run = t.runs; run != t.runs + t.run_count; ++run) {
          Words x[kRows];
          AOTI_UNROLL
          for (int64_t i = 0; i < kRows; ++i) {
            x[i] = Depthwise::LoadChannels(tile.inputs[i] + run->input + col * sizeof(Element));
          }
          for (int64_t step = run->step; step < run->step + run->steps; ++step) {
            const Words lanes = hn::Or(starts, hn::Set(kWords, static_cast<uint32_t>(step) & last));
            const auto indices = hn::IndicesFromVec(kWords, lanes);
            const Words weights = hn::Load(kWords, t.panel + step * width + col);
            AOTI_UNROLL
            for (int64_t i = 0; i < kRows; ++i) {
              Products::Add(sums[i][0], hn::TableLookupLanes(x[i], indices), weights);
            }
          }
        }
        tile.End(Products::kSums, t, col, sums);
      }
    }
  }
};

// Integer sums stay in registers for one group, and are then scaled and added to those in memory.
template <typename Products, bool kIsInt4>
struct DigitTile {
  static constexpr int64_t kVectors = kPanelVectors;

  // An int4 weight q stands for q * scale + offset.
  struct Factors {
    // The rows of factors lie among those of the weights, and so are fetched with them.
    HWY_INLINE void Read(const uint32_t* from, int64_t rows, WeightFetch& fetch) {
      const bool paired = rows == 1;
      AOTI_UNROLL
      for (int64_t j = 0; j < kPanelCols; j += kLanes) {
        if (j % kFloatsPerLine == 0) FetchNext(fetch);
        if (j % kFloatsPerLine == 0 && !paired) FetchNext(fetch);
        const Words first = hn::Load(kWords, from + j);
        const Vector scale = hn::BitCast(kFloats, paired ? hn::ShiftLeft<16>(first) : first);
        const Words zero = paired ? hn::And(first, Constant<0xFFFF0000>())
                                  : hn::Load(kWords, from + kPanelCols + j);
        const Vector middle = hn::BitCast(kFloats, Constant<std::bit_cast<uint32_t>(8.0F)>());
        hn::Store(scale, kFloats, scales + j);
        hn::Store(hn::NegMulAdd(scale, middle, hn::BitCast(kFloats, zero)), kFloats, offsets + j);
      }
    }

    HWY_ALIGN float scales[kPanelCols];
    HWY_ALIGN float offsets[kPanelCols];
  };

  template <int64_t kRows>
  [[gnu::flatten]] HWY_NOINLINE static void Solve(Tiles& shared, int64_t first, int64_t end) {
    Tiles t = shared;
    HWY_ALIGN float discarded[kPanelCols] = {};
    Factors factors{};
    asm("" : : "r"(&factors) : "memory");  // Keeps them out of the registers.
    for (; first < end; first += kRows) {
      FetchOutputRows(shared, first, kRows);
      const RowsOfTile<kRows> tile(t, first);
      const GroupScale* scales[kRows];
      float* totals[kRows];
      AOTI_UNROLL
      for (int64_t i = 0; i < kRows; ++i) {
        scales[i] = t.scales + tile.rows[i]->scaled * t.scales_stride;
        totals[i] = first + i < t.row_count ? reinterpret_cast<float*>(tile.Sums(t, i)) : discarded;
      }
      for (int64_t group = t.first_group; group < t.end_group; ++group) {
        const int64_t step = group * t.group_steps;
        const int64_t set = group >> t.factor_shift;
        const uint32_t* const words = t.panel + (step + (set + 1) * t.factor_rows) * kPanelCols;
        if (kIsInt4 && (group == t.first_group || set << t.factor_shift == group)) {
          const int64_t row = set * ((t.group_steps << t.factor_shift) + t.factor_rows);
          factors.Read(t.panel + row * kPanelCols, t.factor_rows, t.fetch);
        }
        Int32s sums[kRows][kVectors];
        AOTI_FOR_EACH_SUM(i, v) {
          sums[i][v] = hn::Set(kInt32s, -Products::kExcess * scales[i][group].sum);
        }
        AddSteps<Products>(sums, tile.inputs, step * Products::kParts * kWordBytes, words,
                           std::min(t.group_steps, t.total_steps - step), t.fetch);
        GroupScale of_row{};
        AOTI_FOR_EACH_SUM(i, v) {
          if (v == 0) of_row = scales[i][group];
          Vector sum = hn::ConvertTo(kFloats, Products::Total(sums[i][v]));
          if constexpr (kIsInt4) {
            const Vector digits = hn::ConvertTo(kFloats, hn::Set(kInt32s, of_row.sum));
            sum = hn::MulAdd(sum, hn::Load(kFloats, factors.scales + v * kLanes),
                             hn::Mul(digits, hn::Load(kFloats, factors.offsets + v * kLanes)));
          }
          float* const total = totals[i] + v * kLanes;
          hn::Store(hn::MulAdd(sum, hn::Set(kFloats, of_row.scale), hn::Load(kFloats, total)),
                    kFloats, total);
        }
      }
    }
    shared.fetch = t.fetch;
  }
};

#undef AOTI_FOR_EACH_SUM

template <typename Tile>
void SolveRows(Tiles& t) {
  const int64_t tall = (t.row_count + 1) / kMaxTileRows * kMaxTileRows;
  if (tall > 0) Tile::template Solve<kMaxTileRows>(t, 0, tall);
  const int64_t rest = t.row_count - tall;
  if (rest > 2) {
    Tile::template Solve<4>(t, tall, t.row_count);
  } else if (rest == 2) {
    Tile::template Solve<2>(t, tall, t.row_count);
  } else if (rest == 1) {
    Tile::template Solve<1>(t, tall, t.row_count);
  }
}

template <template <typename, int64_t> class Tile, typename Kind, int64_t kVectors = kPanelVectors>
void SolveAnyWidth(Tiles& t) {
  if constexpr (kVectors > 1) {
    if (t.vectors < kVectors) return SolveAnyWidth<Tile, Kind, kVectors - 1>(t);
  }
  SolveRows<Tile<Kind, kVectors>>(t);
}

template <typename Element>
void SolveDepthwise(Tiles& t) {
  if (t.group_width > 1) return SolveRows<NarrowGroupTile<Element>>(t);
  SolveAnyWidth<DepthwiseTile, Element>(t);
}

template <typename Products>
constexpr TileKernel Plain(InputForm form) {
  return {SolveAnyWidth<PlainTile, Products>, Products::kParts * kWordBytes, form};
}

template <typename Element>
constexpr TileKernel Depthwise(InputForm form) {
  return {SolveDepthwise<Element>, sizeof(Element), form};
}

template <typename Products, bool kIsInt4>
constexpr TileKernel OnDigits(int64_t most_group_steps) {
  return {.run = SolveRows<DigitTile<Products, kIsInt4>>,
          .step_bytes = Products::kParts * kWordBytes,
          .most_group_steps = most_group_steps};
}

// The later kinds of AVX-512 share the kernels that their instructions would not change.
constexpr TileKernels ListKernels() {
#if HWY_TARGET == HWY_AVX3_ZEN4
  TileKernels kernels = N_AVX3_DL::packed::kKernels;
  kernels.instruction_set = "AVX-512 with VNNI and bfloat16";
#elif HWY_TARGET == HWY_AVX3_DL
  TileKernels kernels = N_AVX3::packed::kKernels;
  kernels.instruction_set = "AVX-512 with VNNI";
  kernels.int8_by_8 = OnDigits<Int8By8, false>(64);
#else
  TileKernels kernels = {.instruction_set = HWY_TARGET == HWY_AVX3   ? "AVX-512"
                                            : HWY_TARGET == HWY_AVX2 ? "AVX2"
                                                                     : "baseline",
                         .lanes = kLanes,
                         .panel_cols = kPanelCols,
                         .float32 = Plain<Float32Products>(InputForm::kFloat32),
                         .depthwise_float32 = Depthwise<float>(InputForm::kFloat32),
                         .depthwise_bfloat16 = Depthwise<hwy::bfloat16_t>(InputForm::kBFloat16)};
#endif
#if HWY_TARGET != HWY_AVX3_DL
  kernels.bfloat16 = Plain<BFloat16Products>(BFloat16Products::kForm);
#endif
#if HWY_TARGET != HWY_AVX3_ZEN4
  kernels.int8 = Plain<std::conditional_t<kHasByteDots, Int8ByUInt8, Int8By16>>(
      kHasByteDots ? InputForm::kUInt8 : InputForm::kCentredInt16);
  kernels.depthwise_uint8 = Depthwise<uint8_t>(InputForm::kUInt8);
  kernels.int8_by_16 = OnDigits<Int8By16, false>(64);
  kernels.int4_by_16 = OnDigits<Int4By16, true>(32);
  kernels.int4_by_8 = OnDigits<std::conditional_t<kHasByteDots, Int4By8, Int4By8InHalves>, true>(
      kHasByteDots ? 32 : 4);
#endif
  return kernels;
}

constexpr TileKernels kKernels = ListKernels();

}  // namespace
}  // namespace packed

const TileKernels* GetTileKernels() { return &packed::kKernels; }

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(GetTileKernels);

const TileKernels& TileKernels::Best() { return *HWY_DYNAMIC_DISPATCH(GetTileKernels)(); }

}  // namespace aoti::shim::cpu
#endif
