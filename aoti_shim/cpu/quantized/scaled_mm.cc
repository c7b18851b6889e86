#include "aoti_shim/cpu/quantized/scaled_mm.h"

#include <array>
#include <cstdint>
#include <numeric>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/quantized/operands.h"
#include "aoti_shim/cpu/quantized/panels.h"
#include "aoti_shim/cpu/quantized/scaling.h"

namespace aoti::shim::cpu {
namespace {

constexpr DTypeSet kFloat8s = {DType::kFloat8E4M3FN, DType::kFloat8E5M2, DType::kFloat8E4M3FNUZ,
                               DType::kFloat8E5M2FNUZ};

constexpr int64_t kPanelCols = 64;

}  // namespace

Tensor Float8Product(const Tensor& a, const Tensor& b) {
  Tensor sums = Zeros(DType::kFloat32, {a.size(0), b.size(1)});
  const Matrix<const uint8_t> codes = {b.data<uint8_t>(), b.stride(0), b.stride(1)};
  std::array<uint8_t, 256> every_code{};
  std::iota(every_code.begin(), every_code.end(), uint8_t{0});
  const Tensor table = ToFloats(Tensor::Borrow(every_code.data(), b.dtype(), {256}, {1}));
  AddPanelProducts(sums, ToFloats(a), kPanelCols, [&](const Panel& panel, float* buffer) {
    const float* const meanings = table.data<float>();
    const Matrix<const uint8_t> from = codes.From(panel.row, panel.col);
    const Matrix<float> to = {buffer, 1, panel.rows};
    for (int64_t col = 0; col < panel.cols; ++col) {
      for (int64_t row = 0; row < panel.rows; ++row) to(row, col) = meanings[from(row, col)];
    }
    return to.ReadOnly();
  });
  return sums;
}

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
