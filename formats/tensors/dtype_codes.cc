#include "formats/tensors/dtype_codes.h"

#include <algorithm>
#include <array>

#include "base/fail.h"

namespace aoti::io {
namespace {

struct Codes {
  DType dtype;
  std::string_view numpy;  // Empty where the format lacks the dtype.
  std::string_view safetensors;

  std::string_view In(DTypeSpelling spelling) const {
    return spelling == DTypeSpelling::kNumPy ? numpy : safetensors;
  }
};

constexpr auto kCodes = std::to_array<Codes>({
    {DType::kBool, "b1", "BOOL"},
    {DType::kUInt8, "u1", "U8"},
    {DType::kUInt16, "u2", "U16"},
    {DType::kUInt32, "u4", "U32"},
    {DType::kUInt64, "u8", "U64"},
    {DType::kInt8, "i1", "I8"},
    {DType::kInt16, "i2", "I16"},
    {DType::kInt32, "i4", "I32"},
    {DType::kInt64, "i8", "I64"},
    {DType::kFloat16, "f2", "F16"},
    {DType::kFloat32, "f4", "F32"},
    {DType::kFloat64, "f8", "F64"},
    {DType::kComplex64, "c8", "C64"},
    {DType::kComplex128, "c16", ""},
    {DType::kBFloat16, "", "BF16"},
    {DType::kFloat8E5M2, "", "F8_E5M2"},
    {DType::kFloat8E4M3FN, "", "F8_E4M3"},
    {DType::kFloat8E5M2FNUZ, "", "F8_E5M2FNUZ"},
    {DType::kFloat8E4M3FNUZ, "", "F8_E4M3FNUZ"},
    {DType::kFloat8E8M0FNU, "", "F8_E8M0"},
});

}  // namespace

std::optional<DType> DTypeFromCode(DTypeSpelling spelling, std::string_view code) {
  for (const Codes& codes : kCodes) {
    if (!code.empty() && codes.In(spelling) == code) return codes.dtype;
  }
  return std::nullopt;
}

bool HasCode(DTypeSpelling spelling, DType dtype) {
  const auto* codes = std::ranges::find(kCodes, dtype, &Codes::dtype);
  return codes != kCodes.end() && !codes->In(spelling).empty();
}

std::string_view CodeOf(DTypeSpelling spelling, DType dtype) {
  const auto* codes = std::ranges::find(kCodes, dtype, &Codes::dtype);
  if (codes == kCodes.end()) {
    Fail(ErrorCode::kUnsupported, "no tensor file format can hold ", dtype);
  }
  if (!codes->In(spelling).empty()) return codes->In(spelling);
  if (spelling == DTypeSpelling::kNumPy) {
    Fail(ErrorCode::kUnsupported, "NumPy files cannot hold ", dtype, "; use .safetensors");
  }
  Fail(ErrorCode::kUnsupported, "safetensors files cannot hold ", dtype, "; use .npz");
}

}  // namespace aoti::io
