#include "aoti_shim/cpu/quantized/kernels.h"

#include <algorithm>
#include <cstdint>

// clang-format off
#include "aoti_shim/cpu/simd/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/quantized/kernels.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

#include "aoti_shim/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace {

// Divides the bytes in a row of any Int4Block.
using NarrowFloats = hn::CappedTag<float, 8>;

template <typename D, typename Byte>
HWY_INLINE auto LoadAsInt32(D /*floats*/, const Byte* from) {
  return hn::PromoteTo(hn::RebindToSigned<D>(), hn::LoadU(hn::Rebind<Byte, D>(), from));
}

HWY_INLINE Vector LoadInt8(const int8_t* from) {
  return hn::ConvertTo(kFloats, LoadAsInt32(kFloats, from));
}

template <typename D>
HWY_INLINE void LoadInt4(D d, const uint8_t* from, hn::Vec<D>& low, hn::Vec<D>& high) {
  const auto bytes = LoadAsInt32(d, from);
  low = hn::ConvertTo(d, hn::And(bytes, hn::Set(hn::RebindToSigned<D>(), 0xF)));
  high = hn::ConvertTo(d, hn::ShiftRight<4>(bytes));
}

template <typename D>
void WidenInt4With(D d, const Int4Block& block, int64_t first, int64_t count, float* to) {
  const int64_t width = block.width;
  const int64_t half = width / 2;
  for (int64_t k = first; k < first + count; ++k, to += width) {
    const uint8_t* const bytes = block.bytes + k * half;
    const float* const scales = block.factors + k / block.group_size * 2 * width;
    for (int64_t j = 0; j < half; j += hn::MaxLanes(d)) {
      hn::Vec<D> q[2];
      LoadInt4(d, bytes + j, q[0], q[1]);
      AOTI_UNROLL
      for (int64_t part = 0; part < 2; ++part) {
        const int64_t col = j + part * half;
        const auto offset = hn::LoadU(d, scales + width + col);
        hn::StoreU(hn::MulAdd(q[part], hn::LoadU(d, scales + col), offset), d, to + col);
      }
    }
  }
}

template <typename D>
void DotInt4With(D d, const float* x, const float* x_sums, const Int4Block& block, float* to) {
  constexpr int64_t kBytesAhead = 2048;
  const int64_t width = block.width;
  const int64_t half = width / 2;
  const float* scales = block.factors;
  std::fill_n(to, width, 0.0F);
  for (int64_t first = 0; first < block.depth; first += block.group_size, scales += 2 * width) {
    const int64_t last = std::min(first + block.group_size, block.depth);
    const auto x_sum = hn::Set(d, *x_sums++);
    for (int64_t j = 0; j < half; j += hn::MaxLanes(d)) {
      // Even and odd rows gather apart, which hides the latency of the additions.
      hn::Vec<D> sums[2][2] = {{hn::Zero(d), hn::Zero(d)}, {hn::Zero(d), hn::Zero(d)}};
      const uint8_t* bytes = block.bytes + first * half + j;
      for (int64_t k = first; k < last; k += 2) {
        __builtin_prefetch(bytes + kBytesAhead);
        AOTI_UNROLL
        for (int64_t i = 0; i < 2; ++i, bytes += half) {
          hn::Vec<D> q[2];
          LoadInt4(d, bytes, q[0], q[1]);
          const auto factor = hn::Set(d, x[k + i]);
          sums[i][0] = hn::MulAdd(q[0], factor, sums[i][0]);
          sums[i][1] = hn::MulAdd(q[1], factor, sums[i][1]);
        }
      }
      AOTI_UNROLL
      for (int64_t part = 0; part < 2; ++part) {
        const int64_t col = j + part * half;
        const auto sum = hn::Add(sums[0][part], sums[1][part]);
        const auto group = hn::MulAdd(sum, hn::LoadU(d, scales + col),
                                      hn::Mul(x_sum, hn::LoadU(d, scales + width + col)));
        hn::StoreU(hn::Add(group, hn::LoadU(d, to + col)), d, to + col);
      }
    }
  }
}

}  // namespace

void WidenInt8(Matrix<const int8_t> from, int64_t rows, int64_t cols, Matrix<float> to) {
  for (int64_t row = 0; row < rows; ++row) {
    const int8_t* const source = &from(row, 0);
    float* const target = &to(row, 0);
    int64_t col = 0;
    for (; col + kLanes <= cols; col += kLanes) {
      hn::StoreU(LoadInt8(source + col), kFloats, target + col);
    }
    for (; col < cols; ++col) target[col] = source[col];
  }
}

void DotInt8(const float* x, Matrix<const int8_t> weight, int64_t count, int64_t depth,
             float* sums) {
  const int8_t* rows[kInt8Dots];
  Vector totals[kInt8Dots];
  AOTI_UNROLL
  for (int64_t i = 0; i < kInt8Dots; ++i) {
    rows[i] = &weight(std::min(i, count - 1), 0);
    totals[i] = hn::Zero(kFloats);
  }
  const int64_t whole = depth / kLanes * kLanes;
  for (int64_t k = 0; k < whole; k += kLanes) {
    const Vector factors = hn::LoadU(kFloats, x + k);
    AOTI_UNROLL
    for (int64_t i = 0; i < kInt8Dots; ++i) {
      totals[i] = hn::MulAdd(LoadInt8(rows[i] + k), factors, totals[i]);
    }
  }
  AOTI_UNROLL
  for (int64_t i = 0; i < kInt8Dots; ++i) sums[i] = hn::ReduceSum(kFloats, totals[i]);
  for (int64_t k = whole; k < depth; ++k) {
    for (int64_t i = 0; i < count; ++i) sums[i] += x[k] * static_cast<float>(weight(i, k));
  }
}

void WidenInt4(const Int4Block& block, int64_t first, int64_t count, float* to) {
  if (block.width % (2 * kLanes) == 0) {
    WidenInt4With(kFloats, block, first, count, to);
  } else {
    WidenInt4With(NarrowFloats(), block, first, count, to);
  }
}

void DotInt4(const float* x, const float* x_sums, const Int4Block& block, float* to) {
  if (block.width % (2 * kLanes) == 0) {
    DotInt4With(kFloats, x, x_sums, block, to);
  } else {
    DotInt4With(NarrowFloats(), x, x_sums, block, to);
  }
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(WidenInt8);
HWY_EXPORT(DotInt8);
HWY_EXPORT(WidenInt4);
HWY_EXPORT(DotInt4);

void WidenInt8(Matrix<const int8_t> from, int64_t rows, int64_t cols, Matrix<float> to) {
  HWY_DYNAMIC_DISPATCH(WidenInt8)(from, rows, cols, to);
}

void DotInt8(const float* x, Matrix<const int8_t> weight, int64_t count, int64_t depth,
             float* sums) {
  HWY_DYNAMIC_DISPATCH(DotInt8)(x, weight, count, depth, sums);
}

void WidenInt4(const Int4Block& block, int64_t first, int64_t count, float* to) {
  HWY_DYNAMIC_DISPATCH(WidenInt4)(block, first, count, to);
}

void DotInt4(const float* x, const float* x_sums, const Int4Block& block, float* to) {
  HWY_DYNAMIC_DISPATCH(DotInt4)(x, x_sums, block, to);
}

}  // namespace aoti::shim::cpu
#endif
