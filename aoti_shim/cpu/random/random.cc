#include "aoti_shim/cpu/random/random.h"

#include <cmath>
#include <limits>
#include <mutex>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/random/generator.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

// Lets `draw` fill an array of T, and converts that into `out` in memory order.
template <typename T, typename Draw>
Tensor FillFrom(const Tensor& out, const Draw& draw) {
  const Tensor drawn =
      Tensor::EmptyStrided(kDTypeOf<T>, out.sizes(), DenseStridesLike(out.sizes(), out.strides()));
  {
    Generator& generator = Generator::Current();
    const std::scoped_lock lock(generator.mutex());
    draw(std::span(drawn.data<T>(), drawn.numel()), generator);
  }
  Copy(out, drawn);
  return out;
}

template <typename Visitor>
Tensor VisitFloat(DType dtype, const Visitor& visit) {
  CheckDType(dtype, kFloats);
  return VisitDTypeIn<float, double>(ComputeType(dtype), visit);
}

// PyTorch makes normals 16 at a time where it can: a block's first half gives the
// radii and its second the angles. A ragged end redraws the last 16.
constexpr size_t kNormalBlock = 16;

template <typename T>
void DrawNormalBlocks(std::span<T> values, Generator& generator, bool draw_ahead, T mean,
                      T deviation) {
  const auto draw = [&](std::span<T> range) {
    for (T& value : range) value = generator.Uniform<T>();
  };
  const auto transform = [&](std::span<T> block) {
    for (size_t i = 0; i < kNormalBlock / 2; ++i) {
      const T radius = std::sqrt(-2 * std::log(1 - block[i]));
      const T angle = 2 * std::numbers::pi_v<T> * block[i + kNormalBlock / 2];
      block[i] = radius * std::cos(angle) * deviation + mean;
      block[i + kNormalBlock / 2] = radius * std::sin(angle) * deviation + mean;
    }
  };
  const size_t whole = values.size() / kNormalBlock * kNormalBlock;
  draw(draw_ahead ? values : values.first(whole));
  constexpr int64_t kGrain = 256;
  ParallelFor(0, static_cast<int64_t>(whole / kNormalBlock), kGrain,
              [&](int64_t first, int64_t last) {
                for (int64_t i = first; i < last; ++i)
                  transform(values.subspan(i * kNormalBlock, kNormalBlock));
              });
  if (whole == values.size()) return;
  draw(values.last(kNormalBlock));
  transform(values.last(kNormalBlock));
}

// Whether an integer dtype, or a float one without rounding to infinity, can hold `value`.
bool CanHold(DType dtype, int64_t value) {
  const Tensor stored = Cast(ScalarTensor(value), dtype);
  return IsFloating(dtype) ? std::isfinite(Item<double>(stored)) : Item<int64_t>(stored) == value;
}

}  // namespace

Tensor FillUniform(const Tensor& out, double from, double to) {
  Require(from <= to && std::isfinite(to - from), "expected a finite range with from <= to, got [",
          from, ", ", to, ")");
  if (IsComplex(out.dtype())) {
    FillUniform(ViewAsReal(out), from, to);
    return out;
  }
  CheckDType(out.dtype(), kFloats);
  VisitDTypeIn<float, double, BFloat16, Half>(out.dtype(), [&]<typename T>() {
    using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
    const auto low = static_cast<Real>(from);
    const auto high = static_cast<Real>(to);
    FillFrom<T>(out, [&](std::span<T> values, Generator& generator) {
      for (T& value : values) {
        value = generator.Uniform<Real>() * (high - low) + low;
        if (value == T(high)) value = low;  // Rounding must not close the range.
      }
    });
  });
  return out;
}

Tensor FillNormal(const Tensor& out, double mean, double deviation) {
  Require(deviation >= 0, "expected std >= 0, got ", deviation);
  if (IsComplex(out.dtype())) {
    FillNormal(ViewAsReal(out), mean, deviation / std::numbers::sqrt2);
    return out;
  }
  return VisitFloat(out.dtype(), [&]<typename T>() {
    return FillFrom<T>(out, [&](std::span<T> values, Generator& generator) {
      if (values.size() >= kNormalBlock && out.is_contiguous()) {
        DrawNormalBlocks<T>(values, generator, out.dtype() == kDTypeOf<T>, static_cast<T>(mean),
                            static_cast<T>(deviation));
      } else {
        for (T& value : values) value = static_cast<T>(generator.Normal() * deviation + mean);
      }
    });
  });
}

Tensor FillExponential(const Tensor& out, double rate) {
  Require(rate > 0, "expected lambd > 0, got ", rate);
  CheckDType(out.dtype(), kFloats);
  return FillFrom<double>(out, [&](std::span<double> values, Generator& generator) {
    for (double& value : values) value = -std::log1p(-generator.Uniform<double>()) / rate;
  });
}

Tensor FillRandomIntegers(const Tensor& out, int64_t low, int64_t high) {
  Require(low < high, "expected low < high, got [", low, ", ", high, ")");
  CheckDType(out.dtype(), kReals | kBools | kWideUnsigned);
  Require(CanHold(out.dtype(), low) && CanHold(out.dtype(), high - 1), out.dtype(),
          " cannot hold [", low, ", ", high, ")");
  // Beyond this, the remainder of 32 bits would be visibly skewed.
  constexpr uint64_t kWideRange = uint64_t{1} << 28;
  const uint64_t range = static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
  return FillFrom<int64_t>(out, [&](std::span<int64_t> values, Generator& generator) {
    for (int64_t& value : values) {
      const uint64_t bits = range >= kWideRange ? generator.Bits64() : generator.Bits32();
      value = static_cast<int64_t>(bits % range + static_cast<uint64_t>(low));
    }
  });
}

Tensor FillBernoulli(const Tensor& out, const Tensor& p) {
  CheckDType(out.dtype(), kReals | kBools);
  return VisitFloat(p.dtype(), [&]<typename T>() {
    const Tensor draws = EmptyLike(out, kDTypeOf<T>);
    Copy(draws, p);
    Generator& generator = Generator::Current();
    std::unique_lock lock(generator.mutex());
    for (T& value : std::span(draws.data<T>(), draws.numel())) {
      Require(value >= 0 && value <= 1, "expected probabilities in [0, 1], got ", double{value});
      value = generator.Uniform<T>() < value ? 1 : 0;
    }
    lock.unlock();
    Copy(out, draws);
    return out;
  });
}

Tensor FillPermutation(const Tensor& out) {
  CheckDType(out.dtype(), kReals);
  const int64_t count = out.numel();
  Require(count < 2 || (Item<int64_t>(Cast(ScalarTensor(count - 1), out.dtype())) == count - 1 &&
                        Item<int64_t>(Cast(ScalarTensor(count - 2), out.dtype())) == count - 2),
          out.dtype(), " cannot hold every integer below ", count);
  return FillFrom<int64_t>(out, [&](std::span<int64_t> values, Generator& generator) {
    const bool wide = values.size() >= std::numeric_limits<uint32_t>::max() / 20;
    std::iota(values.begin(), values.end(), 0);
    for (size_t i = 0; i + 1 < values.size(); ++i) {
      const uint64_t bits = wide ? generator.Bits64() : generator.Bits32();
      std::swap(values[i], values[i + bits % (values.size() - i)]);
    }
  });
}

std::array<Tensor, 2> Dropout(const Tensor& input, double p, std::optional<bool> train) {
  if (!train.value_or(true)) {
    const Tensor mask = EmptyLike(input, DType::kBool);
    Fill(mask, true);
    return {Clone(input), mask};
  }
  Require(p >= 0 && p <= 1, "expected p in [0, 1], got ", p);
  const Tensor mask = EmptyLike(input, DType::kBool);
  const Tensor output = VisitFloat(input.dtype(), [&]<typename T>() {
    FillBernoulli(mask, ScalarTensor(1 - p));
    const T scale = p < 1 ? static_cast<T>(1 / (1 - p)) : 0;
    const Tensor values = EmptyLike(input, kDTypeOf<T>);
    Copy(values, input);
    ForEachElement<T, bool>({&values, &mask},
                            [scale](T& value, bool kept) { value *= kept ? scale : 0; });
    return Cast(values, input.dtype());
  });
  return {output, mask};
}

}  // namespace aoti::shim::cpu
