/// @file
/// Element types: their names, sizes and DLPack codes.
#pragma once

#include <aoti/c/types.h>
#include <dlpack/dlpack.h>

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace aoti {

/// The type of a tensor's elements.
enum class DType : int32_t {
  kUInt8 = AOTI_DTYPE_UINT8,
  kInt8 = AOTI_DTYPE_INT8,
  kInt16 = AOTI_DTYPE_INT16,
  kInt32 = AOTI_DTYPE_INT32,
  kInt64 = AOTI_DTYPE_INT64,
  kFloat16 = AOTI_DTYPE_FLOAT16,
  kFloat32 = AOTI_DTYPE_FLOAT32,
  kFloat64 = AOTI_DTYPE_FLOAT64,
  kComplex32 = AOTI_DTYPE_COMPLEX32,
  kComplex64 = AOTI_DTYPE_COMPLEX64,
  kComplex128 = AOTI_DTYPE_COMPLEX128,
  kBool = AOTI_DTYPE_BOOL,
  kBFloat16 = AOTI_DTYPE_BFLOAT16,
  kFloat8E5M2 = AOTI_DTYPE_FLOAT8_E5M2,
  kFloat8E4M3FN = AOTI_DTYPE_FLOAT8_E4M3FN,
  kFloat8E5M2FNUZ = AOTI_DTYPE_FLOAT8_E5M2FNUZ,
  kFloat8E4M3FNUZ = AOTI_DTYPE_FLOAT8_E4M3FNUZ,
  kUInt16 = AOTI_DTYPE_UINT16,
  kUInt32 = AOTI_DTYPE_UINT32,
  kUInt64 = AOTI_DTYPE_UINT64,
  kFloat8E8M0FNU = AOTI_DTYPE_FLOAT8_E8M0FNU,
  kFloat4E2M1FNx2 = AOTI_DTYPE_FLOAT4_E2M1FN_X2,
};

/// One row of kDTypes.
struct DTypeInfo {
  DType dtype;
  std::string_view name;  ///< As PyTorch spells it, without "torch.".
  DLDataType dlpack;
};

inline constexpr std::array<DTypeInfo, 22> kDTypes = {{
    {DType::kFloat32, "float32", {kDLFloat, 32, 1}},
    {DType::kInt64, "int64", {kDLInt, 64, 1}},
    {DType::kBool, "bool", {kDLBool, 8, 1}},
    {DType::kInt32, "int32", {kDLInt, 32, 1}},
    {DType::kFloat64, "float64", {kDLFloat, 64, 1}},
    {DType::kBFloat16, "bfloat16", {kDLBfloat, 16, 1}},
    {DType::kFloat16, "float16", {kDLFloat, 16, 1}},
    {DType::kUInt8, "uint8", {kDLUInt, 8, 1}},
    {DType::kInt8, "int8", {kDLInt, 8, 1}},
    {DType::kInt16, "int16", {kDLInt, 16, 1}},
    {DType::kUInt16, "uint16", {kDLUInt, 16, 1}},
    {DType::kUInt32, "uint32", {kDLUInt, 32, 1}},
    {DType::kUInt64, "uint64", {kDLUInt, 64, 1}},
    {DType::kComplex32, "complex32", {kDLComplex, 32, 1}},
    {DType::kComplex64, "complex64", {kDLComplex, 64, 1}},
    {DType::kComplex128, "complex128", {kDLComplex, 128, 1}},
    {DType::kFloat8E5M2, "float8_e5m2", {kDLFloat8_e5m2, 8, 1}},
    {DType::kFloat8E4M3FN, "float8_e4m3fn", {kDLFloat8_e4m3fn, 8, 1}},
    {DType::kFloat8E5M2FNUZ, "float8_e5m2fnuz", {kDLFloat8_e5m2fnuz, 8, 1}},
    {DType::kFloat8E4M3FNUZ, "float8_e4m3fnuz", {kDLFloat8_e4m3fnuz, 8, 1}},
    {DType::kFloat8E8M0FNU, "float8_e8m0fnu", {kDLFloat8_e8m0fnu, 8, 1}},
    {DType::kFloat4E2M1FNx2, "float4_e2m1fn_x2", {kDLFloat4_e2m1fn, 4, 2}},
}};

/// Null if `dtype` is not one of the enumerators.
constexpr const DTypeInfo* FindDType(DType dtype) noexcept {
  for (const DTypeInfo& info : kDTypes) {
    if (info.dtype == dtype) return &info;
  }
  return nullptr;
}

/// As PyTorch spells `dtype`, such as "float32".
constexpr std::string_view Name(DType dtype) noexcept {
  for (const DTypeInfo& info : kDTypes) {
    if (info.dtype == dtype) return info.name;
  }
  return "unknown dtype";
}

/// All zero for an unknown dtype.
constexpr DLDataType ToDLPack(DType dtype) noexcept {
  // Not through FindDType: under -fsanitize=undefined, GCC does not take a comparison with null for
  // a constant expression.
  for (const DTypeInfo& info : kDTypes) {
    if (info.dtype == dtype) return info.dlpack;
  }
  return {};
}

/// In bytes; 0 for an unknown dtype.
constexpr size_t ElementSize(DType dtype) noexcept {
  const DLDataType type = ToDLPack(dtype);
  return size_t{type.bits} * type.lanes / 8;
}

/// Empty if `name` is not a result of Name.
constexpr std::optional<DType> DTypeFromName(std::string_view name) noexcept {
  for (const DTypeInfo& info : kDTypes) {
    if (info.name == name) return info.dtype;
  }
  return std::nullopt;
}

/// Empty if PyTorch has no such `type`.
constexpr std::optional<DType> DTypeFromDLPack(DLDataType type) noexcept {
  for (const DTypeInfo& info : kDTypes) {
    if (info.dlpack.code == type.code && info.dlpack.bits == type.bits &&
        info.dlpack.lanes == type.lanes) {
      return info.dtype;
    }
  }
  return std::nullopt;
}

/// Maps a C++ element type to its dtype. Specialise it for your own half or
/// bfloat16 type.
template <typename T>
struct DTypeTraits;

template <DType kValue>
using DTypeConstant = std::integral_constant<DType, kValue>;

// clang-format off
template <> struct DTypeTraits<bool> : DTypeConstant<DType::kBool> {};
template <> struct DTypeTraits<int8_t> : DTypeConstant<DType::kInt8> {};
template <> struct DTypeTraits<int16_t> : DTypeConstant<DType::kInt16> {};
template <> struct DTypeTraits<int32_t> : DTypeConstant<DType::kInt32> {};
template <> struct DTypeTraits<int64_t> : DTypeConstant<DType::kInt64> {};
template <> struct DTypeTraits<uint8_t> : DTypeConstant<DType::kUInt8> {};
template <> struct DTypeTraits<uint16_t> : DTypeConstant<DType::kUInt16> {};
template <> struct DTypeTraits<uint32_t> : DTypeConstant<DType::kUInt32> {};
template <> struct DTypeTraits<uint64_t> : DTypeConstant<DType::kUInt64> {};
template <> struct DTypeTraits<float> : DTypeConstant<DType::kFloat32> {};
template <> struct DTypeTraits<double> : DTypeConstant<DType::kFloat64> {};
template <> struct DTypeTraits<std::complex<float>> : DTypeConstant<DType::kComplex64> {};
template <> struct DTypeTraits<std::complex<double>> : DTypeConstant<DType::kComplex128> {};
// clang-format on

template <typename T>
inline constexpr DType kDTypeOf = DTypeTraits<std::remove_cv_t<T>>::value;

}  // namespace aoti
