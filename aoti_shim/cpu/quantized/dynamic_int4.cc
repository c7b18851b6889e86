#include "aoti_shim/cpu/quantized/dynamic_int4.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/packed/digit_product.h"
#include "aoti_shim/cpu/packed/staged_input.h"
#include "aoti_shim/cpu/quantized/operands.h"

namespace aoti::shim::cpu {
namespace {

void CheckBlockSize(int64_t block_size, int64_t in_features) {
  Require(in_features > 0 && in_features % 2 == 0, "expected an even number of features, got ",
          in_features);
  Require(block_size == in_features ||
              (block_size > 0 && block_size % 32 == 0 && in_features % block_size == 0),
          "expected a block size of ", in_features, " or a multiple of 32 that divides it, got ",
          block_size);
}

// `floats` holds a byte of two weights in each of its first n * k / 2, and then their scales.
PackedWeight Repack(const float* floats, int64_t k, int64_t n, int64_t block_size) {
  constexpr int64_t kLargestGroup = 256;
  const int64_t blocks = k / block_size;
  const PanelLayout layout = {
      .format = WordFormat::kInt4,
      .group_outputs = n,
      .tap_depth = k,
      .for_digits = true,
      .scale_group = blocks == 1 ? kLargestGroup : std::gcd(block_size, kLargestGroup),
      .factor_rows = 2};
  const auto pack = [&](int64_t panel, PanelRows to) {
    const IndexRange outputs = layout.OutputsOf(panel);
    std::fill_n(to.words, layout.rows() * to.width, 0);
    for (int64_t output = outputs.begin; output < outputs.end; ++output) {
      const float* const scales = floats + n * k / 2 + output * blocks;
      uint32_t* word = to.words + (output - outputs.begin);
      for (int64_t i = 0; i < k; i += 2) {
        if (i % layout.scale_group == 0) {
          *word = std::bit_cast<uint32_t>(scales[i / block_size]);
          word += layout.factor_rows * to.width;
        }
        const float pair = floats[(output * k + i) / 2];
        const uint32_t byte = pair >= 0 && pair < 256 ? static_cast<uint32_t>(pair) : 0;
        *word |= (byte & 0xF) << Int4Shift(i % 8) | (byte >> 4) << Int4Shift(i % 8 + 1);
        if (i % 8 == 6) word += to.width;
      }
    }
  };
  return {layout, pack, nullptr};
}

// Spreads a row's range over int8, and leaves each level less the zero point in its place.
// Returns the size of one step, which is NaN if the row is not finite.
float QuantizeRow(float* values, int64_t count) {
  constexpr float kMin = -128;
  constexpr float kMax = 127;
  float low = 0;
  float high = 0;
  bool finite = true;
  for (int64_t i = 0; i < count; ++i) {
    low = std::min(low, values[i]);
    high = std::max(high, values[i]);
    finite &= std::isfinite(values[i]);
  }
  const float scale = low == high ? 1 : (kMax - kMin) / (high - low);
  if (!finite || std::isinf(scale)) {
    std::fill_n(values, count, 0.0F);
    return finite ? 0 : NAN;
  }
  low *= scale;
  high *= scale;
  const float ideal = (kMin + low) + (kMax + high) > 0 ? kMin - low : kMax - high;
  const float zero_point = std::nearbyint(std::clamp(ideal, kMin, kMax));
  for (int64_t i = 0; i < count; ++i) {
    values[i] = std::clamp(std::round(values[i] * scale), kMin - zero_point, kMax - zero_point);
  }
  return 1 / scale;
}

}  // namespace

Tensor DynQuantPack4BitWeight(const Tensor& weights, const Tensor& scales, const Tensor& bias,
                              int64_t block_size, int64_t in_features, int64_t /*out_features*/) {
  CheckDType(weights.dtype(), {DType::kUInt8});
  CheckBlockSize(block_size, in_features);
  Tensor packed = Tensor::Empty(
      DType::kFloat32, {weights.numel() + scales.numel() + (bias.defined() ? bias.numel() : 0)});
  int64_t start = 0;
  for (const Tensor* part : {&weights, &scales, &bias}) {
    if (!part->defined()) continue;
    Copy(View(Narrow(packed, 0, start, part->numel()), part->sizes()), *part);
    start += part->numel();
  }
  return packed;
}

Tensor DynQuantMatmul4Bit(const Tensor& input, const Tensor& packed, int64_t block_size,
                          int64_t in_features, int64_t out_features) {
  CheckDType(input.dtype(), {DType::kFloat32, DType::kBFloat16});
  CheckBlockSize(block_size, in_features);
  const int64_t k = in_features;
  const int64_t n = out_features;
  const int64_t blocks = k / block_size;
  Require(input.rank() > 0 && input.size(-1) == k, "expected ", k, " input features, got ", input);
  const int64_t per_output = n > 0 && packed.numel() % n == 0 ? packed.numel() / n : 0;
  const bool has_bias = per_output == k / 2 + blocks + 1;
  Require(packed.rank() == 1 && packed.dtype() == DType::kFloat32 &&
              (has_bias || per_output == k / 2 + blocks),
          "expected ", n, " by ", k, " weights that were packed without KleidiAI, got ", packed);

  const Tensor floats = Contiguous(packed);
  const PackedWeight weight = DeriveFrom(
      packed, {k, n, block_size}, [&] { return Repack(floats.data<float>(), k, n, block_size); });
  const float* const bias = floats.data<float>() + n * (k / 2 + blocks);

  const int64_t m = input.numel() / k;
  const Tensor x = View(CopyToFloats(input), {m, k});
  const Tensor steps = Tensor::Empty(DType::kFloat32, {m});
  ForEachRow(
      x, [&](int64_t row, float* values) { steps.data<float>()[row] = QuantizeRow(values, k); });

  const Tensor result = Tensor::Empty(DType::kFloat32, {m, n});
  // Such small integers are their own digits.
  if (m > 0) {
    MultiplyByDigits(x, Rounding::kAsTheDType, weight.panels(), {.out = RowsOf(result)},
                     Split::kByShape);
  }
  ForEachRow(result, [&](int64_t row, float* values) {
    const float step = steps.data<float>()[row];
    for (int64_t j = 0; j < n; ++j) values[j] = values[j] * step + (has_bias ? bias[j] : 0);
  });
  Dims sizes = input.sizes();
  sizes.back() = n;
  return Cast(View(result, sizes), input.dtype());
}

}  // namespace aoti::shim::cpu
