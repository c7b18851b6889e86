// Elements whose dtype is known only at run time. All threads take the same branch, so one kernel
// serves every pair of dtypes at little cost.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "aoti_shim/cuda/problems.h"

namespace aoti::shim::cuda {

// Holds any element exactly.
struct Number {
  enum class Kind : uint8_t { kSigned, kUnsigned, kFloating };

  // PyTorch takes a float to a narrow integer through int64, and to a 16-bit float through float32.
  template <typename T>
  __device__ T As() const {
    if (kind == Kind::kSigned) return static_cast<T>(integer);
    if (kind == Kind::kUnsigned) return static_cast<T>(static_cast<uint64_t>(integer));
    if constexpr (sizeof(T) < sizeof(int32_t)) return static_cast<T>(static_cast<int64_t>(real));
    return static_cast<T>(real);
  }

  Kind kind = Kind::kFloating;
  int64_t integer = 0;
  double real = 0;
  double imaginary = 0;
};

template <typename T>
__device__ T& At(std::byte* element, int index = 0) {
  return reinterpret_cast<T*>(element)[index];
}

template <typename T>
__device__ T At(const std::byte* element, int index = 0) {
  return reinterpret_cast<const T*>(element)[index];
}

template <typename T>
__device__ Number NumberOf(T value, double imaginary = 0) {
  if constexpr (std::is_floating_point_v<T>) {
    return {Number::Kind::kFloating, 0, value, imaginary};
  } else {
    return {std::is_signed_v<T> ? Number::Kind::kSigned : Number::Kind::kUnsigned,
            static_cast<int64_t>(value)};
  }
}

// For a dtype that IsConvertible.
__device__ inline Number Load(const std::byte* element, DType dtype) {
  switch (dtype) {
    case DType::kBool:
      return NumberOf(static_cast<uint8_t>(At<uint8_t>(element) != 0));
    case DType::kUInt8:
      return NumberOf(At<uint8_t>(element));
    case DType::kUInt16:
      return NumberOf(At<uint16_t>(element));
    case DType::kUInt32:
      return NumberOf(At<uint32_t>(element));
    case DType::kUInt64:
      return NumberOf(At<uint64_t>(element));
    case DType::kInt8:
      return NumberOf(At<int8_t>(element));
    case DType::kInt16:
      return NumberOf(At<int16_t>(element));
    case DType::kInt32:
      return NumberOf(At<int32_t>(element));
    case DType::kInt64:
      return NumberOf(At<int64_t>(element));
    case DType::kFloat16:
      return NumberOf(__half2float(At<__half>(element)));
    case DType::kBFloat16:
      return NumberOf(__bfloat162float(At<__nv_bfloat16>(element)));
    case DType::kFloat64:
      return NumberOf(At<double>(element));
    case DType::kComplex64:
      return NumberOf(At<float>(element), At<float>(element, 1));
    case DType::kComplex128:
      return NumberOf(At<double>(element), At<double>(element, 1));
    default:
      return NumberOf(At<float>(element));
  }
}

__device__ inline void Store(std::byte* element, DType dtype, const Number& number) {
  switch (dtype) {
    case DType::kBool:
      At<bool>(element) = number.integer != 0 || number.real != 0 || number.imaginary != 0;
      break;
    case DType::kUInt8:
    case DType::kInt8:
      At<uint8_t>(element) = number.As<uint8_t>();
      break;
    case DType::kUInt16:
    case DType::kInt16:
      At<uint16_t>(element) = number.As<uint16_t>();
      break;
    case DType::kUInt32:
      At<uint32_t>(element) = number.As<uint32_t>();
      break;
    case DType::kInt32:
      At<int32_t>(element) = number.As<int32_t>();
      break;
    case DType::kUInt64:
      At<uint64_t>(element) = number.As<uint64_t>();
      break;
    case DType::kInt64:
      At<int64_t>(element) = number.As<int64_t>();
      break;
    case DType::kFloat16:
      At<__half>(element) = __float2half(number.As<float>());
      break;
    case DType::kBFloat16:
      At<__nv_bfloat16>(element) = __float2bfloat16(number.As<float>());
      break;
    case DType::kComplex128:
      At<double>(element, 1) = number.imaginary;
      [[fallthrough]];
    case DType::kFloat64:
      At<double>(element) = number.As<double>();
      break;
    case DType::kComplex64:
      At<float>(element, 1) = static_cast<float>(number.imaginary);
      [[fallthrough]];
    default:
      At<float>(element) = number.As<float>();
  }
}

// Calls `body` with a value of a type of that size, which moves in one instruction.
template <typename Body>
cudaError_t VisitWord(size_t bytes, const Body& body) {
  switch (bytes) {
    case 1:
      return body(uint8_t{});
    case 2:
      return body(uint16_t{});
    case 4:
      return body(uint32_t{});
    case 8:
      return body(uint64_t{});
    default:
      return body(uint4{});
  }
}

}  // namespace aoti::shim::cuda
