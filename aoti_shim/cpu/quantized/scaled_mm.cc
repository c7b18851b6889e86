#include "aoti_shim/cpu/quantized/scaled_mm.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/packed/plain_product.h"
#include "aoti_shim/cpu/quantized/operands.h"
#include "aoti_shim/cpu/quantized/scaling.h"
#include "aoti_shim/cpu/simd/gemm_problem.h"

namespace aoti::shim::cpu {
namespace {

constexpr DTypeSet kFloat8s = {DType::kFloat8E4M3FN, DType::kFloat8E5M2, DType::kFloat8E4M3FNUZ,
                               DType::kFloat8E5M2FNUZ};

// Only one panel of `b` at a time becomes float32.
Tensor Float8Product(const Tensor& a, const Tensor& b) {
  if (a.numel() == 0 || b.numel() == 0) return Zeros(DType::kFloat32, {a.size(0), b.size(1)});
  const Matrix<const uint8_t> codes = {b.data<uint8_t>(), b.stride(0), b.stride(1)};
  std::array<uint8_t, 256> every_code{};
  std::iota(every_code.begin(), every_code.end(), uint8_t{0});
  const Tensor table = ToFloats(Tensor::Borrow(every_code.data(), b.dtype(), {256}, {1}));
  const PanelLayout layout = {WordFormat::kFloat32, b.size(1), b.size(0)};
  const auto widen = [&](int64_t panel, PanelRows to) {
    const uint32_t* const meanings = table.data<uint32_t>();
    const IndexRange outputs = layout.OutputsOf(panel);
    const Matrix<const uint8_t> from = codes.From(0, outputs.begin);
    for (int64_t k = 0; k < layout.tap_depth; ++k, to = to.From(1)) {
      for (int64_t j = 0; j < outputs.size(); ++j) to.words[j] = meanings[from(k, j)];
      std::fill(to.words + outputs.size(), to.words + to.width, 0);
    }
  };
  const PanelPacker packer = widen;
  Tensor sums = Tensor::Empty(DType::kFloat32, {a.size(0), b.size(1)});
  MultiplyPlain(ToFloats(a), 0, {layout, nullptr, &packer}, {.out = RowsOf(sums)}, Split::kByShape);
  return sums;
}

}  // namespace

Tensor ScaledMm(const Tensor& self, const Tensor& mat2, const Tensor& scale_a,
                const Tensor& scale_b, const Tensor& bias, const Tensor& scale_result,
                std::optional<DType> out_dtype) {
  CheckDType(self.dtype(), kFloat8s);
  CheckDType(mat2.dtype(), kFloat8s);
  CheckMultipliable(self, mat2);
  const int64_t m = self.size(0);
  const int64_t n = mat2.size(1);
  const bool per_tensor = scale_a.numel() == 1 && scale_b.numel() == 1;
  Require(per_tensor || (Dims{m, 1} == scale_a.sizes() && Dims{1, n} == scale_b.sizes()),
          "expected single scales, or scales of sizes [", m, ", 1] and [1, ", n, "], got ", scale_a,
          " and ", scale_b);

  const Tensor values = Float8Product(self, mat2);
  const Tensor row_scales = PerChannel(scale_a, m, "scales");
  ForEachRow(values, [&](int64_t row, float* to) {
    const float scale = row_scales.data<float>()[row];
    for (int64_t j = 0; j < n; ++j) to[j] *= scale;
  });
  ScaleChannels(values, 1, scale_b, bias);
  const bool divides = scale_result.defined() &&
                       (out_dtype == DType::kFloat8E4M3FN || out_dtype == DType::kFloat8E5M2);
  return Quantize(values, {.scale = divides ? Item<float>(scale_result) : 1},
                  out_dtype.value_or(self.dtype()));
}

void ScaledMmOut(const Tensor& out, const Tensor& self, const Tensor& mat2, const Tensor& scale_a,
                 const Tensor& scale_b, const Tensor& bias, const Tensor& scale_result,
                 std::optional<DType> out_dtype) {
  Require(out_dtype.value_or(out.dtype()) == out.dtype(), "out_dtype is not the dtype of ", out);
  WriteOut(out, ScaledMm(self, mat2, scale_a, scale_b, bias, scale_result, out.dtype()));
}

}  // namespace aoti::shim::cpu
