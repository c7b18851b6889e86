#include "aoti_shim/cpu/norm/standardize.h"

#include <cmath>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/cpu/pointwise/unary.h"
#include "aoti_shim/cpu/reduce/reduce.h"
#include "aoti_shim/cpu/reduce/spread.h"

namespace aoti::shim::cpu {
namespace {

// The input is viewed as `sizes`. A set spans `axes` of that, and a weight has `weight_sizes`.
struct Sets {
  Dims sizes;
  Dims axes;
  Dims weight_sizes;

  Tensor Arrange(const Tensor& tensor) const { return Reshape(Widened(tensor), sizes); }

  // A weight, a bias or a running statistic, or else `otherwise`.
  Tensor Parameter(const OptionalTensor& given, double otherwise) const {
    if (!given) return ScalarTensor(otherwise);
    Require(given->numel() == Product(weight_sizes), "expected parameters of ",
            Product(weight_sizes), " elements, got ", *given);
    return Reshape(Widened(*given), weight_sizes);
  }

  Tensor Statistic(const Tensor& given) const {
    Dims kept = sizes;
    for (const int64_t axis : axes) kept[axis] = 1;
    return Reshape(Widened(given), kept);
  }
};

Sets LayerSets(const Tensor& input, IntSpan shape,
               std::initializer_list<const OptionalTensor*> parameters) {
  const int64_t leading = input.rank() - std::ssize(shape);
  Require(!shape.empty() && leading >= 0 &&
              std::equal(shape.begin(), shape.end(), input.sizes().begin() + leading),
          "expected an input whose sizes end in ", shape, ", got ", input);
  for (const OptionalTensor* parameter : parameters) {
    if (const OptionalTensor& given = *parameter) {
      Require(given->sizes() == shape, "expected a weight and a bias of size ", shape, ", got ",
              *given);
    }
  }
  const int64_t rows = Product({input.sizes().data(), static_cast<size_t>(leading)});
  return {{rows, Product(shape)}, {1}, {1, Product(shape)}};
}

Sets GroupSets(const Tensor& input, int64_t batch, int64_t channels, int64_t pixels,
               int64_t groups) {
  Require(groups > 0 && channels % groups == 0 && input.rank() >= 2 && input.size(0) == batch &&
              input.size(1) == channels,
          "cannot divide ", input, " into ", batch, " images of ", channels, " channels in ",
          groups, " groups");
  return {{batch, groups, channels / groups, pixels}, {2, 3}, {1, groups, channels / groups, 1}};
}

// Float32 parameters may go with a 16-bit input, and then the statistics are float32 too.
DType StatisticsType(const Tensor& input, std::initializer_list<const OptionalTensor*> parameters) {
  CheckDType(input.dtype(), kFloats);
  std::optional<DType> dtype;
  for (const OptionalTensor* parameter : parameters) {
    const OptionalTensor& given = *parameter;
    if (!given) continue;
    if (!dtype) dtype = given->dtype();
    Require(
        given->dtype() == dtype && (dtype == input.dtype() || dtype == ComputeType(input.dtype())),
        "the parameter ", *given, " does not suit the input ", input);
  }
  return dtype.value_or(input.dtype());
}

Tensor ReciprocalDeviation(const Tensor& variance, double eps) {
  return ReciprocalSqrt(WithNumber<Add, Number>(variance, eps, 1));
}

Tensor Normalize(const Sets& sets, const Tensor& x, const Tensor& mean, const Tensor& rstd,
                 const OptionalTensor& weight, const OptionalTensor& bias) {
  const Tensor scale = sets.Parameter(weight, 1);
  const Tensor shift = sets.Parameter(bias, 0);
  return Map(kOnFloats, x.dtype(), {&x, &mean, &rstd, &scale, &shift},
             [](auto value, auto center, auto factor, auto w, auto b) {
               return (value - center) * factor * w + b;
             });
}

// The result has the sizes of `input`, and the statistics are float32 or float64.
std::array<Tensor, 3> Standardize(const Sets& sets, const Tensor& input,
                                  const OptionalTensor& weight, const OptionalTensor& bias,
                                  double eps, MemoryFormat format) {
  const Tensor x = sets.Arrange(input);
  const auto [variance, mean] = VarianceAndMean(x, sets.axes, 0, true);
  const Tensor rstd = ReciprocalDeviation(variance, eps);
  const Tensor result = Reshape(Normalize(sets, x, mean, rstd, weight, bias), input.sizes());
  // PyTorch's mean of no elements is 0 here.
  return {Contiguous(Cast(result, input.dtype()), format),
          x.numel() > 0 ? mean : Zeros(mean.dtype(), mean.sizes()), rstd};
}

// The gradients of the weight and the bias have `parameter_sizes`.
std::array<Tensor, 3> Gradients(const Sets& sets, const Tensor& grad, const Tensor& input,
                                const Tensor& mean, const Tensor& rstd,
                                const OptionalTensor& weight, IntSpan parameter_sizes,
                                DType parameter_type, std::array<bool, 3> wanted,
                                MemoryFormat format) {
  CheckGradient(grad, input.dtype(), input.sizes());
  const Tensor g = sets.Arrange(grad);
  const Tensor factor = sets.Statistic(rstd);
  const Tensor unit = Normalize(sets, sets.Arrange(input), sets.Statistic(mean), factor, {}, {});
  std::array<Tensor, 3> results;
  if (wanted[0]) {
    const Tensor scaled = Multiply(g, sets.Parameter(weight, 1));
    const Tensor offset = Mean(scaled, sets.axes, true, std::nullopt);
    const Tensor slope = Mean(Multiply(scaled, unit), sets.axes, true, std::nullopt);
    const Tensor result =
        Map(kOnFloats, g.dtype(), {&scaled, &unit, &offset, &slope, &factor},
            [](auto value, auto u, auto a, auto b, auto r) { return (value - a - u * b) * r; });
    results[0] = Contiguous(Cast(Reshape(result, input.sizes()), input.dtype()), format);
  }
  Dims shared;
  for (size_t axis = 0; axis < sets.sizes.size(); ++axis) {
    if (sets.weight_sizes[axis] == 1) shared.push_back(static_cast<int64_t>(axis));
  }
  const auto total = [&](const Tensor& terms) {
    return Cast(View(Sum(terms, shared, true, std::nullopt), parameter_sizes), parameter_type);
  };
  if (wanted[1]) results[1] = total(Multiply(g, unit));
  if (wanted[2]) results[2] = total(g);
  return results;
}

void MoveToward(const OptionalTensor& running, const Tensor& value, double momentum) {
  if (!running) return;
  const Tensor old = Widened(*running);
  Require(old.numel() == value.numel(), "expected ", value.numel(), " running statistics, got ",
          *running);
  Copy(*running, Add(old, Subtract(View(value, old.sizes()), old, 1), momentum));
}

}  // namespace

std::array<Tensor, 3> LayerNorm(const Tensor& input, IntSpan normalized_shape,
                                const OptionalTensor& weight, const OptionalTensor& bias,
                                double eps) {
  const DType dtype = StatisticsType(input, {&weight, &bias});
  const auto [result, mean, rstd] =
      Standardize(LayerSets(input, normalized_shape, {&weight, &bias}), input, weight, bias, eps,
                  MemoryFormat::kContiguous);
  Dims sizes = input.sizes();
  std::fill(sizes.end() - normalized_shape.size(), sizes.end(), 1);
  return {result, Cast(View(mean, sizes), dtype), Cast(View(rstd, sizes), dtype)};
}

std::array<Tensor, 3> GroupNorm(const Tensor& input, const OptionalTensor& weight,
                                const OptionalTensor& bias, int64_t batch, int64_t channels,
                                int64_t pixels, int64_t groups, double eps) {
  const DType dtype = StatisticsType(input, {&weight, &bias});
  const auto [result, mean, rstd] =
      Standardize(GroupSets(input, batch, channels, pixels, groups), input, weight, bias, eps,
                  input.suggest_memory_format());
  return {result, Cast(View(mean, {batch, groups}), dtype),
          Cast(View(rstd, {batch, groups}), dtype)};
}

std::array<Tensor, 3> BatchNorm(const Tensor& input, const OptionalTensor& weight,
                                const OptionalTensor& bias, const OptionalTensor& running_mean,
                                const OptionalTensor& running_var, bool training, double momentum,
                                double eps) {
  const DType dtype = StatisticsType(input, {&weight, &bias, &running_mean, &running_var});
  Require(input.rank() >= 2, "expected an input [batch, channels, ...], got ", input);
  Require(training ? input.numel() > 0 : running_mean && running_var,
          "it needs elements to train on, or else running statistics");
  const int64_t channels = input.size(1);
  Sets sets = {input.sizes(), {0}, Dims(input.sizes().size(), 1)};
  sets.weight_sizes[1] = channels;
  for (int64_t axis = 2; axis < input.rank(); ++axis) sets.axes.push_back(axis);
  const MemoryFormat format =
      input.is_contiguous() ? MemoryFormat::kContiguous : input.suggest_memory_format();
  const Tensor x = Widened(input);
  const auto [variance, mean] =
      training ? VarianceAndMean(x, sets.axes, 0, true)
               : std::array{sets.Parameter(running_var, 1), sets.Parameter(running_mean, 0)};
  const Tensor rstd = ReciprocalDeviation(variance, eps);
  const Tensor result =
      Contiguous(Cast(Normalize(sets, x, mean, rstd, weight, bias), input.dtype()), format);
  if (!training) return {result, Tensor::Empty(dtype, Dims{0}), Tensor::Empty(dtype, Dims{0})};

  const int64_t count = input.numel() / channels;
  const double unbiased = static_cast<double>(count) / static_cast<double>(count - 1);
  MoveToward(running_mean, mean, momentum);
  MoveToward(running_var, WithNumber<Multiply>(variance, unbiased), momentum);
  return {result, Cast(View(mean, {channels}), dtype), Cast(View(rstd, {channels}), dtype)};
}

std::array<Tensor, 3> LayerNormBackward(const Tensor& grad, const Tensor& input,
                                        IntSpan normalized_shape, const Tensor& mean,
                                        const Tensor& rstd, const OptionalTensor& weight,
                                        const OptionalTensor& bias, std::array<bool, 3> wanted) {
  return Gradients(LayerSets(input, normalized_shape, {&weight, &bias}), grad, input, mean, rstd,
                   weight, normalized_shape, StatisticsType(input, {&weight, &bias}), wanted,
                   MemoryFormat::kContiguous);
}

std::array<Tensor, 3> GroupNormBackward(const Tensor& grad, const Tensor& input, const Tensor& mean,
                                        const Tensor& rstd, const OptionalTensor& weight,
                                        int64_t batch, int64_t channels, int64_t pixels,
                                        int64_t groups, std::array<bool, 3> wanted) {
  return Gradients(GroupSets(input, batch, channels, pixels, groups), grad, input, mean, rstd,
                   weight, {channels}, StatisticsType(input, {&weight}), wanted,
                   input.suggest_memory_format());
}

}  // namespace aoti::shim::cpu
