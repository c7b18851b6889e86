#include "aoti_shim/cpu/rnn/lstm_cell.h"

// clang-format off
#include "aoti_shim/cpu/simd/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/rnn/lstm_cell.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

#include "aoti_shim/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace {

// Highway's functions do not promise to keep a NaN, so these two restore it.
HWY_INLINE Vector Sigmoid(Vector x) {
  const Vector one = hn::Set(kFloats, 1);
  const Vector finite_exponent = hn::Min(hn::Neg(x), hn::Set(kFloats, 80));
  const Vector y = hn::Div(one, hn::Add(one, hn::Exp(kFloats, finite_exponent)));
  return hn::IfThenElse(hn::IsNaN(x), x, y);
}

HWY_INLINE Vector Tanh(Vector x) { return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(kFloats, x)); }

}  // namespace

void LstmCell(const float* gates, int64_t size, float* cell, float* hidden) {
  for (int64_t i = 0; i < size; i += kLanes) {
    const int64_t count = size - i;
    const Vector input = Sigmoid(LoadUpTo(gates + i, count));
    const Vector forget = Sigmoid(LoadUpTo(gates + size + i, count));
    const Vector candidate = Tanh(LoadUpTo(gates + 2 * size + i, count));
    const Vector output = Sigmoid(LoadUpTo(gates + 3 * size + i, count));
    const Vector state = hn::MulAdd(forget, LoadUpTo(cell + i, count), hn::Mul(input, candidate));
    StoreUpTo(state, cell + i, count);
    StoreUpTo(hn::Mul(output, Tanh(state)), hidden + i, count);
  }
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(LstmCell);

void LstmCell(const float* gates, int64_t size, float* cell, float* hidden) {
  HWY_DYNAMIC_DISPATCH(LstmCell)(gates, size, cell, hidden);
}

}  // namespace aoti::shim::cpu
#endif
