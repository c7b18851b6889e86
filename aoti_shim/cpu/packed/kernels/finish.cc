#include "aoti_shim/cpu/packed/kernels/finish.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "aoti_shim/cpu/post_ops/post_op_kernel.h"

// clang-format off
#include "aoti_shim/cpu/simd/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/packed/kernels/finish.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

#include "aoti_shim/cpu/packed/kernels/elements-inl.h"
#include "aoti_shim/cpu/post_ops/activate-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace packed {
namespace {

// What one pass does to each sum, from the block's corner.
struct Pass {
  Rows out;
  bool from_integers = false;
  const float* scales = nullptr;  // Null where `bias` is.
  const float* bias = nullptr;
  Rows addend;
  float addend_scale = 1;
  float addend_zero = 0;
  Clamp clamp;
  float out_factor = 1;
  float out_zero = 0;
};

// The addend, if any, has the type of the output.
template <typename T, int64_t kVectors>
HWY_INLINE void FinishRows(const Pass p, const uint32_t* sums, int64_t rows, int64_t col,
                           int64_t last_lanes) {
  const bool rescales = p.out_factor != 1 || p.out_zero != 0;
  for (int64_t row = 0; row < rows; ++row, sums += kPanelCols) {
    Vector values[kVectors];
    const auto each = [&](const auto& body) HWY_ATTR {
      AOTI_UNROLL
      for (int64_t v = 0; v < kVectors; ++v) {
        body(values[v], col + v * kLanes, v + 1 < kVectors ? kLanes : last_lanes);
      }
    };
    each([&](Vector& x, int64_t j, int64_t)
             HWY_ATTR { x = hn::BitCast(kFloats, hn::Load(kWords, sums + j)); });
    if (p.from_integers) {
      each([](Vector& x, int64_t, int64_t)
               HWY_ATTR { x = hn::ConvertTo(kFloats, hn::BitCast(kInt32s, x)); });
    }
    if (p.scales != nullptr) {
      each([&](Vector& x, int64_t j, int64_t) HWY_ATTR {
        x = hn::MulAdd(x, hn::Load(kFloats, p.scales + j), hn::Load(kFloats, p.bias + j));
      });
    }
    if (p.addend.data != nullptr) {
      each([&](Vector& x, int64_t j, int64_t lanes) HWY_ATTR {
        const Vector addend = LoadFloats(p.addend.Row<T>(row) + j, lanes);
        x = hn::MulAdd(hn::Sub(addend, hn::Set(kFloats, p.addend_zero)),
                       hn::Set(kFloats, p.addend_scale), x);
      });
    }
    if (p.clamp.active) each([&](Vector& x, int64_t, int64_t) HWY_ATTR { x = p.clamp(x); });
    if (rescales) {
      each([&](Vector& x, int64_t, int64_t) HWY_ATTR {
        x = hn::MulAdd(x, hn::Set(kFloats, p.out_factor), hn::Set(kFloats, p.out_zero));
      });
    }
    each([&](Vector& x, int64_t j, int64_t lanes)
             HWY_ATTR { StoreFloats(x, p.out.Row<T>(row) + j, lanes); });
  }
}

template <typename T>
[[gnu::flatten]] HWY_NOINLINE void RunPassOn(const Pass& pass, const SumBlock& block) {
  if (block.cols == kPanelCols) {
    return FinishRows<T, kPanelVectors>(pass, block.sums, block.rows, 0, kLanes);
  }
  int64_t col = 0;
  for (; col + 2 * kLanes <= block.cols; col += 2 * kLanes) {
    FinishRows<T, 2>(pass, block.sums, block.rows, col, kLanes);
  }
  for (; col < block.cols; col += kLanes) {
    FinishRows<T, 1>(pass, block.sums, block.rows, col, block.cols - col);
  }
}

void RunPass(const Pass& pass, const SumBlock& block) {
  WithFloatOrByteType(pass.out.dtype, [&]<typename T>(T) HWY_ATTR { RunPassOn<T>(pass, block); });
}

// The end of a quantized layer, which has about as much to do as its products. The output's scale
// joins the others, and its range joins the clamp.
template <typename Byte, int64_t kVectors>
HWY_INLINE void RequantizeRows(const Pass p, const SumBlock block) {
  const Vector factor = hn::Set(kFloats, p.out_factor);
  const float addend_factor = p.addend_scale * p.out_factor;
  const Vector zero = hn::Set(
      kFloats, p.addend.data != nullptr ? p.out_zero - p.addend_zero * addend_factor : p.out_zero);
  const auto bound = [&](float x) HWY_ATTR {
    return hn::Set(kFloats, std::clamp<float>(x * p.out_factor + p.out_zero, hwy::LimitsMin<Byte>(),
                                              hwy::LimitsMax<Byte>()));
  };
  const Vector low = bound(p.clamp.low);
  const Vector high = bound(p.clamp.high);
  Vector scales[kVectors];
  Vector bias[kVectors];
  AOTI_UNROLL
  for (int64_t v = 0; v < kVectors; ++v) {
    scales[v] = hn::Mul(hn::Load(kFloats, p.scales + v * kLanes), factor);
    bias[v] = hn::MulAdd(hn::Load(kFloats, p.bias + v * kLanes), factor, zero);
  }
  for (int64_t row = 0; row < block.rows; ++row) {
    const int64_t last_lanes = block.cols - (kVectors - 1) * kLanes;
    AOTI_UNROLL
    for (int64_t v = 0; v < kVectors; ++v) {
      const int64_t lanes = v + 1 < kVectors ? kLanes : last_lanes;
      const Words sums = hn::Load(kWords, block.sums + row * kPanelCols + v * kLanes);
      Vector x = hn::MulAdd(hn::ConvertTo(kFloats, hn::BitCast(kInt32s, sums)), scales[v], bias[v]);
      if (p.addend.data != nullptr) {
        x = hn::MulAdd(LoadFloats(p.addend.Row<Byte>(row) + v * kLanes, lanes),
                       hn::Set(kFloats, addend_factor), x);
      }
      StoreClamped(x, low, high, p.out.Row<Byte>(row) + v * kLanes, lanes);
    }
  }
}

template <typename Byte, int64_t kVectors = kPanelVectors>
[[gnu::flatten]] void Requantize(const Pass& pass, const SumBlock& block) {
  if constexpr (kVectors > 1) {
    if (VectorsFor(block.cols) < kVectors) return Requantize<Byte, kVectors - 1>(pass, block);
  }
  RequantizeRows<Byte, kVectors>(pass, block);
}

// to = (from - zero) * scale
HWY_NOINLINE void ReadRow(Rows from, int64_t cols, float zero, float scale, float* to) {
  WithFloatOrByteType(from.dtype, [&]<typename T>(T) HWY_ATTR {
    for (int64_t j = 0; j < cols; j += kLanes) {
      const Vector x = hn::Sub(LoadFloats(from.Row<T>(0) + j, cols - j), hn::Set(kFloats, zero));
      hn::Store(hn::Mul(x, hn::Set(kFloats, scale)), kFloats, to + j);
    }
  });
}

void ReadOrFill(Rows from, int64_t cols, float scale, float otherwise, float* to) {
  if (from.data != nullptr) return ReadRow(from, cols, 0, scale, to);
  for (int64_t j = 0; j < kPanelCols; j += kLanes) {
    hn::Store(hn::Set(kFloats, otherwise), kFloats, to + j);
  }
}

void CopySums(Rows out, const SumBlock& block) {
  for (int64_t row = 0; row < block.rows; ++row) {
    for (int64_t j = 0; j < block.cols; j += kLanes) {
      StoreNarrow(hn::Load(kWords, block.sums + row * kPanelCols + j), out.Row<uint32_t>(row) + j,
                  block.cols - j);
    }
  }
}

void Finish(const Finishing& f, const SumBlock& block) {
  const Rows out = f.out.From(block.row, block.col);
  if (out.dtype == DType::kInt32) return CopySums(out, block);

  Pass pass = {.from_integers = block.are_integers};
  HWY_ALIGN float scales[kPanelCols];
  HWY_ALIGN float bias[kPanelCols];
  if (f.scale != 1 || f.scales.data != nullptr || f.bias.data != nullptr) {
    ReadOrFill(f.scales.From(0, block.col), block.cols, f.scale, f.scale, scales);
    ReadOrFill(f.bias.From(0, block.col), block.cols, 1, 0, bias);
    pass.scales = scales;
    pass.bias = bias;
  }
  const Rows other = f.other.From(block.row, block.col);
  const Clamp clamp = Clamp::Of(f.activation);
  const bool simple_activation = clamp.active || f.activation.kind == Activation::Kind::kNone;
  const bool simple_binary =
      f.binary == Binary::kNone || (f.binary == Binary::kAdd && other.dtype == out.dtype);
  if (simple_activation && simple_binary) {
    pass.addend = other;
    pass.addend_scale = f.other_scale;
    pass.addend_zero = f.other_zero;
    pass.clamp = clamp;
  } else {
    const Matrix<float> values = {reinterpret_cast<float*>(block.sums), kPanelCols, 1};
    pass.out = {values.data, DType::kFloat32, kPanelCols};
    RunPass(pass, block);
    for (int64_t row = 0; f.binary != Binary::kNone && row < block.rows; ++row) {
      HWY_ALIGN float operand[kPanelCols];
      ReadRow(other.From(row, 0), block.cols, f.other_zero, f.other_scale, operand);
      ApplyToBlock(values.From(row, 0), {operand, 0, 1}, 1, block.cols, f.binary, {});
    }
    ApplyToBlock(values, {}, block.rows, block.cols, Binary::kNone, f.activation);
    pass = {};
  }
  pass.out = out;
  pass.out_factor = f.out_factor;
  pass.out_zero = f.out_zero;
  if (pass.from_integers && pass.scales != nullptr && f.out_factor > 0 &&
      std::isfinite(f.out_factor)) {
    if (out.dtype == DType::kUInt8) return Requantize<uint8_t>(pass, block);
    if (out.dtype == DType::kInt8) return Requantize<int8_t>(pass, block);
  }
  RunPass(pass, block);
}

constexpr FinishKernels kKernels = {Finish};

}  // namespace
}  // namespace packed

const FinishKernels* GetFinishKernels() { return &packed::kKernels; }

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(GetFinishKernels);

const FinishKernels& FinishKernels::Best() { return *HWY_DYNAMIC_DISPATCH(GetFinishKernels)(); }

}  // namespace aoti::shim::cpu
#endif
