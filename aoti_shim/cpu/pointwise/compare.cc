#include "aoti_shim/cpu/pointwise/compare.h"

#include <cfloat>
#include <cmath>
#include <complex>
#include <cstring>
#include <functional>
#include <vector>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/checks/promotion.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

constexpr DTypeSet kComparable = kBools | kNumbers | kWideUnsigned;
constexpr DTypeSet kOrdered = kBools | kReals;

template <typename Function>
Tensor MapOrdered(const Tensor& self, const Tensor& other, Function function) {
  return Map(kOnReals, CommonType(self, other, kOrdered), {&self, &other}, function);
}

// On bytes, which the compiler turns into vector code more readily than bools.
template <typename Function>
Tensor MapLogical(const Tensor& self, const Tensor& other, Function /*function*/) {
  static constexpr SpanKernel kKernel = {DType::kBool, DType::kBool,
                                         KernelOf<uint8_t, 2, Function>().run};
  return RunMap({&kKernel, 1}, DType::kBool, {&self, &other});
}

template <typename Bits>
void Choose(void* const* spans, int64_t count) {
  auto* const out = static_cast<Bits*>(spans[0]);
  const auto* const holds = static_cast<const uint8_t*>(spans[1]);
  const auto* const first = static_cast<const Bits*>(spans[2]);
  const auto* const second = static_cast<const Bits*>(spans[3]);
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) {
    const Bits mask = -static_cast<Bits>(holds[i] != 0);
    out[i] = (first[i] & mask) | (second[i] & ~mask);
  }
}

SpanLoop ChooserFor(int64_t element_size) {
  if (element_size == 1) return Choose<uint8_t>;
  if (element_size == 2) return Choose<uint16_t>;
  if (element_size == 4) return Choose<uint32_t>;
  return element_size == 8 ? Choose<uint64_t> : Choose<__uint128_t>;
}

}  // namespace

Tensor Equal(const Tensor& self, const Tensor& other) {
  return Map(kOnNumbers, CommonType(self, other, kComparable), {&self, &other}, std::equal_to());
}

Tensor NotEqual(const Tensor& self, const Tensor& other) {
  return Map(kOnNumbers, CommonType(self, other, kComparable), {&self, &other},
             std::not_equal_to());
}

Tensor Less(const Tensor& self, const Tensor& other) {
  return MapOrdered(self, other, std::less());
}

Tensor LessOrEqual(const Tensor& self, const Tensor& other) {
  return MapOrdered(self, other, std::less_equal());
}

Tensor Greater(const Tensor& self, const Tensor& other) {
  return MapOrdered(self, other, std::greater());
}

Tensor GreaterOrEqual(const Tensor& self, const Tensor& other) {
  return MapOrdered(self, other, std::greater_equal());
}

Tensor IsInfinite(const Tensor& self) {
  const DType dtype = InexactType(self.dtype());
  return Map(kOnInexact, dtype, {&self}, [](auto x) -> bool {
    return (std::abs(std::real(x)) == INFINITY) | (std::abs(std::imag(x)) == INFINITY);
  });
}

Tensor IsNan(const Tensor& self) { return NotEqual(self, self); }

Tensor LogicalAnd(const Tensor& self, const Tensor& other) {
  return MapLogical(self, other, std::bit_and<uint8_t>());
}

Tensor LogicalOr(const Tensor& self, const Tensor& other) {
  return MapLogical(self, other, std::bit_or<uint8_t>());
}

Tensor LogicalXor(const Tensor& self, const Tensor& other) {
  return MapLogical(self, other, std::bit_xor<uint8_t>());
}

Tensor LogicalNot(const Tensor& self) { return LogicalXor(self, ScalarTensor(true)); }

Tensor Maximum(const Tensor& self, const Tensor& other) {
  return MapOrdered(self, other, [](auto x, auto y) { return Larger(x, y); });
}

Tensor Minimum(const Tensor& self, const Tensor& other) {
  return MapOrdered(self, other, [](auto x, auto y) { return Smaller(x, y); });
}

Tensor Clamp(const Tensor& self, const std::optional<Tensor>& min,
             const std::optional<Tensor>& max) {
  if (min && max) {
    const DType dtype = ResultType({&self, &*min, &*max});
    CheckDType(dtype, kOrdered);
    return Map(kOnReals, dtype, {&self, &*min, &*max},
               [](auto x, auto low, auto high) { return Smaller(Larger(x, low), high); });
  }
  if (min) return Maximum(self, *min);
  if (max) return Minimum(self, *max);
  Fail(ErrorCode::kInvalidArgument, "expected a lower bound, an upper one, or both");
}

Tensor ClampToNumbers(const Tensor& self, std::optional<Number> min, std::optional<Number> max) {
  DType dtype = self.dtype();
  for (const std::optional<Number>& bound : {min, max}) {
    if (bound) dtype = PromoteTypes(dtype, ResultType(self, *bound));
  }
  if (IsInteger(dtype) && ElementSize(dtype) < sizeof(int64_t)) {
    // A bound that no element can pass must not wrap around into their range.
    const int64_t values = int64_t{1} << (8 * ElementSize(dtype));
    const int64_t least =
        (dtype == DType::kUInt8 || kWideUnsigned.contains(dtype)) ? 0 : -values / 2;
    const int64_t most = least + values - 1;
    const auto whole = [](Number bound) { return Item<int64_t>(bound.ToTensor(DType::kInt64)); };
    Require((!min || whole(*min) <= most) && (!max || whole(*max) >= least),
            "a bound is beyond the range of ", dtype);
    if (min) min = std::max(whole(*min), least);
    if (max) max = std::min(whole(*max), most);
  }
  const auto to_tensor = [dtype](const std::optional<Number>& bound) -> std::optional<Tensor> {
    if (!bound) return std::nullopt;
    // A bound beyond the range of a float is infinite.
    return Cast(bound->ToTensor(IsFloating(dtype) ? DType::kFloat64 : dtype), dtype);
  };
  return Clamp(Cast(self, dtype), to_tensor(min), to_tensor(max));
}

Tensor Where(const Tensor& condition, const Tensor& self, const Tensor& other) {
  CheckDType(condition.dtype(), {DType::kBool, DType::kUInt8});
  const DType dtype = CommonType(self, other, kComparable);
  Tensor out = EmptyPointwise(dtype, {&condition, &self, &other});
  const Tensor mask = Expand(condition, out.sizes());
  const Tensor first = Expand(Cast(self, dtype), out.sizes());
  const Tensor second = Expand(Cast(other, dtype), out.sizes());
  ForEachSpan({&out, &mask, &first, &second}, ChooserFor(out.element_size()));
  return out;
}

Tensor MaskedFill(const Tensor& self, const Tensor& mask, const Tensor& value) {
  CheckDType(mask.dtype(), kBools);
  Require(value.rank() == 0, "expected a value of rank 0, got ", value);
  Require(IsComplex(self.dtype()) || Item<std::complex<double>>(value).imag() == 0,
          "a complex value does not fit ", self);
  return Contiguous(Where(mask, Cast(value, self.dtype()), self));
}

bool AreEqual(const Tensor& self, const Tensor& other) {
  if (self.sizes() != other.sizes()) return false;
  const auto all_equal = [](const Tensor& a, const Tensor& b) {
    const Tensor equal = Equal(a, b);  // It is dense.
    return equal.numel() == 0 || std::memchr(equal.data(), 0, equal.numel()) == nullptr;
  };
  // Tensors that differ mostly do so from the start.
  if (self.numel() > kElementGrain && !all_equal(Select(self, 0, 0), Select(other, 0, 0)))
    return false;
  return all_equal(self, other);
}

Tensor NanToNumber(const Tensor& self, std::optional<double> nan, std::optional<double> positive,
                   std::optional<double> negative) {
  if (IsIntegerOrBool(self.dtype())) return Clone(self);
  if (IsComplex(self.dtype()))
    return ViewAsComplex(NanToNumber(ViewAsReal(self), nan, positive, negative));
  CheckDType(self.dtype(), kFloats);
  const double most = self.dtype() == DType::kFloat16    ? 65504
                      : self.dtype() == DType::kBFloat16 ? 0x1.FEp127
                      : self.dtype() == DType::kFloat32  ? FLT_MAX
                                                         : DBL_MAX;
  return Map(kOnFloats, self.dtype(), {&self},
             {nan.value_or(0), positive.value_or(most), negative.value_or(-most)},
             [](auto x, auto neither, auto high, auto low) {
               return std::isnan(x) ? neither : x == INFINITY ? high : x == -INFINITY ? low : x;
             });
}

}  // namespace aoti::shim::cpu
