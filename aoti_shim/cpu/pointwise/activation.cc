#include "aoti_shim/cpu/pointwise/activation.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/pointwise/compare.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/cpu/pointwise/unary.h"
#include "aoti_shim/cpu/post_ops/post_op_kernel.h"

namespace aoti::shim::cpu {
namespace {

using Kind = Activation::Kind;

// Applies Function to doubles and to `Others`, and the fused operators' kernel to float32.
template <Kind kKind, typename... Others, typename Function>
Tensor MapActivation(const Tensor& self, DType dtype, Function /*function*/) {
  static constexpr SpanKernel kKernels[] = {
      {DType::kFloat32, DType::kFloat32,
       [](void* const* spans, int64_t count) {
         auto* const out = static_cast<float*>(spans[0]);
         std::copy_n(static_cast<const float*>(spans[1]), count, out);
         ApplyToRow(out, nullptr, 0, count, Binary::kNone, {kKind});
       }},
      KernelOf<double, 1, Function>(),
      KernelOf<Others, 1, Function>()...};
  CheckDType(dtype, sizeof...(Others) > 0 ? kFloats | kComplexes : kFloats);
  return RunMap({kKernels, std::size(kKernels)}, dtype, {&self});
}

Tensor WidenedFloats(const Tensor& self) {
  CheckDType(self.dtype(), kFloats);
  return Widened(self);
}

template <typename T>
T Logistic(T x) {
  return T{1} / (T{1} + std::exp(-x));
}

double Ramp(double x) { return Smaller(Larger(x + 3, 0.0), 6.0) / 6; }

// exp(-|x|)
Tensor Decay(const Tensor& x) {
  return Exp(Map(kOnFloats, x.dtype(), {&x}, [](auto value) { return -std::abs(value); }));
}

}  // namespace

Tensor Relu(const Tensor& self) {
  CheckDType(self.dtype(), kReals);
  return ClampToNumbers(self, 0, std::nullopt);
}

Tensor Hardtanh(const Tensor& self, Number min, Number max) {
  CheckDType(self.dtype(), kReals);
  if (IsFloating(self.dtype())) return ClampToNumbers(self, min, max);
  const auto whole = [](Number bound) { return Item<int64_t>(bound.ToTensor(DType::kInt64)); };
  return ClampToNumbers(self, whole(min), whole(max));
}

Tensor Threshold(const Tensor& self, Number threshold, Number value) {
  CheckDType(self.dtype(), kReals);
  return Map(kOnReals, self.dtype(), {&self}, {threshold.ToDouble(), value.ToDouble()},
             [](auto x, auto limit, auto other) { return x <= limit ? other : x; });
}

Tensor Sigmoid(const Tensor& self) {
  return MapActivation<Kind::kSigmoid, std::complex<float>, std::complex<double>>(
      self, InexactType(self.dtype()), [](auto x) { return Logistic(x); });
}

Tensor Elu(const Tensor& self, Number alpha, Number scale, Number input_scale) {
  const Tensor x = WidenedFloats(self);
  const Tensor curve =
      Expm1(Map(kOnFloats, x.dtype(), {&x}, {input_scale.ToDouble()},
                []<typename T>(T value, T factor) { return Smaller(value, T{0}) * factor; }));
  const auto choose = [](auto value, auto curved, auto above, auto below) {
    return value > 0 ? value * above : curved * below;
  };
  return Cast(Map(kOnFloats, x.dtype(), {&x, &curve},
                  {scale.ToDouble(), scale.ToDouble() * alpha.ToDouble()}, choose),
              self.dtype());
}

Tensor Celu(const Tensor& self, Number alpha) {
  Require(alpha.ToDouble() != 0, "alpha must not be 0");
  return Elu(self, alpha, 1, 1 / alpha.ToDouble());
}

Tensor Gelu(const Tensor& self, std::string_view approximate) {
  if (approximate == "tanh") {
    return MapActivation<Kind::kGeluTanh>(self, self.dtype(), [](double x) {
      constexpr double kScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
      return x * Logistic(2 * kScale * (x + 0.044715 * x * x * x));
    });
  }
  Require(approximate == "none", "approximate must be none or tanh, got '", approximate, "'");
  return MapActivation<Kind::kGelu>(
      self, self.dtype(), [](double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; });
}

Tensor Glu(const Tensor& self, int64_t dim) {
  const Tensor x = WidenedFloats(self);
  Require(x.rank() > 0 && x.size(dim) % 2 == 0, "cannot halve dimension ", dim, " of ", self);
  const int64_t half = x.size(dim) / 2;
  return Cast(Multiply(Narrow(x, dim, 0, half), Sigmoid(Narrow(x, dim, half, half))), self.dtype());
}

Tensor Hardsigmoid(const Tensor& self) {
  return MapActivation<Kind::kHardsigmoid>(self, self.dtype(), [](double x) { return Ramp(x); });
}

Tensor Hardswish(const Tensor& self) {
  return MapActivation<Kind::kHardswish>(self, self.dtype(), [](double x) { return x * Ramp(x); });
}

Tensor LeakyRelu(const Tensor& self, Number slope) {
  const Tensor x = WidenedFloats(self);
  return Cast(Prelu(x, slope.ToTensor(x.dtype())), self.dtype());
}

Tensor Prelu(const Tensor& self, const Tensor& slopes) {
  CheckDType(self.dtype(), kFloats);
  Require(slopes.dtype() == self.dtype(), "expected slopes of dtype ", self.dtype(), ", got ",
          slopes);
  return Map(kOnFloats, self.dtype(), {&self, &slopes},
             [](auto x, auto slope) { return x > 0 ? x : x * slope; });
}

std::array<Tensor, 2> LogSigmoid(const Tensor& self) {
  const Tensor x = Contiguous(WidenedFloats(self));
  const Tensor decay = Decay(x);
  const Tensor rest = Log1p(decay);
  const Tensor result = Map(kOnFloats, x.dtype(), {&x, &rest}, []<typename T>(T value, T less) {
    return Smaller(value, T{0}) - less;
  });
  return {Cast(result, self.dtype()), Cast(decay, self.dtype())};
}

Tensor Mish(const Tensor& self) {
  const Tensor x = WidenedFloats(self);
  return Cast(Multiply(x, Tanh(Softplus(x, 1, 20))), self.dtype());
}

Tensor Silu(const Tensor& self) {
  return MapActivation<Kind::kSwish, std::complex<float>, std::complex<double>>(
      self, self.dtype(), [](auto x) { return x * Logistic(x); });
}

Tensor Softplus(const Tensor& self, Number beta, Number threshold) {
  const Tensor x = WidenedFloats(self);
  const Tensor rest = Log1p(Decay(beta.ToDouble() == 1 ? x : WithNumber<Multiply>(x, beta)));
  const auto finish = []<typename T>(T value, T more, T factor, T limit) {
    return value * factor > limit ? value : (Larger(value * factor, T{0}) + more) / factor;
  };
  return Cast(
      Map(kOnFloats, x.dtype(), {&x, &rest}, {beta.ToDouble(), threshold.ToDouble()}, finish),
      self.dtype());
}

Tensor Softshrink(const Tensor& self, Number lambda) {
  CheckDType(self.dtype(), kFloats);
  Require(lambda.ToDouble() >= 0, "lambda must not be negative, got ", lambda.ToDouble());
  return Map(kOnFloats, self.dtype(), {&self}, {Item<double>(lambda.ToTensor(self.dtype()))},
             [](auto x, auto limit) { return x - Smaller(Larger(x, -limit), limit); });
}

Tensor HardshrinkBackward(const Tensor& grad, const Tensor& self, Number lambda) {
  const DType dtype = CommonType(grad, self, kFloats);
  return Map(kOnFloats, dtype, {&grad, &self}, {Item<double>(lambda.ToTensor(dtype))},
             []<typename T>(T g, T x, T limit) { return std::abs(x) <= limit ? T{0} : g; });
}

}  // namespace aoti::shim::cpu
