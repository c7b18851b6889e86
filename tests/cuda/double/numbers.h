// Elements of the types that cuBLAS and cuDNN take, widened for reference arithmetic.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <library_types.h>

#include <complex>
#include <cstddef>
#include <cstdint>

namespace aoti::fake {

using Number = std::complex<double>;

template <typename Body>
decltype(auto) VisitType(cudaDataType_t type, const Body& body) {
  switch (type) {
    case CUDA_R_8I:
      return body(int8_t{});
    case CUDA_R_32I:
      return body(int32_t{});
    case CUDA_R_8F_E4M3:
      return body(__nv_fp8_e4m3());
    case CUDA_R_8F_E5M2:
      return body(__nv_fp8_e5m2());
    case CUDA_R_16F:
      return body(__half());
    case CUDA_R_16BF:
      return body(__nv_bfloat16());
    case CUDA_R_64F:
      return body(double{});
    case CUDA_C_32F:
      return body(std::complex<float>());
    case CUDA_C_64F:
      return body(Number());
    default:
      return body(float{});
  }
}

struct Elements {
  size_t element_size() const {
    return VisitType(type, [](auto element) { return sizeof(element); });
  }

  Number Read(int64_t index) const {
    return VisitType(type, [&]<typename T>(T) {
      const T element = static_cast<const T*>(data)[index];
      if constexpr (sizeof(T) <= 2) {
        return Number(static_cast<float>(element));
      } else {
        return Number(element);
      }
    });
  }

  void Write(int64_t index, Number value) const {
    VisitType(type, [&]<typename T>(T) {
      T& element = static_cast<T*>(const_cast<void*>(data))[index];
      if constexpr (requires { element.imag(); }) {
        element = T(value);
      } else {
        element = T(value.real());
      }
    });
  }

  const void* data = nullptr;
  cudaDataType_t type = CUDA_R_32F;
};

}  // namespace aoti::fake
