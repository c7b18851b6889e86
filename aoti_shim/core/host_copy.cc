#include "aoti_shim/core/host_copy.h"

#include <algorithm>
#include <array>
#include <complex>
#include <cstring>
#include <type_traits>

#include "aoti_shim/core/strided_loop.h"
#include "base/small_float.h"

namespace aoti::shim {
namespace {

using Complex = std::complex<double>;

// The source need not be aligned: a caller's input is copied here when it is not.
template <int64_t kBytes>
void CopyRow(const Row& shared_row) {
  const Row row = shared_row;
  if (row.step[0] == kBytes && row.step[1] == kBytes) {
    std::memcpy(row.data[0], row.data[1], row.count * kBytes);
    return;
  }
  int64_t done = 0;
  if (constexpr int64_t kLine = 64; row.step[0] == kBytes && row.step[1] == 0) {
    std::array<std::byte, kLine> repeated;
    for (int64_t i = 0; i < kLine; i += kBytes) std::memcpy(&repeated[i], row.data[1], kBytes);
    for (; (row.count - done) * kBytes >= kLine; done += kLine / kBytes) {
      std::memcpy(row.data[0] + done * kBytes, repeated.data(), kLine);
    }
  }
  for (int64_t i = done; i < row.count; ++i) {
    std::memcpy(row.data[0] + i * row.step[0], row.data[1] + i * row.step[1], kBytes);
  }
}

void CopyBytes(const Tensor& destination, const Tensor& source) {
  void (*copy_row)(const Row&) = CopyRow<16>;
  if (source.element_size() == 1) copy_row = CopyRow<1>;
  if (source.element_size() == 2) copy_row = CopyRow<2>;
  if (source.element_size() == 4) copy_row = CopyRow<4>;
  if (source.element_size() == 8) copy_row = CopyRow<8>;
  ForEachRow({&destination, &source}, kElementGrain, copy_row);
}

// A conversion goes through the type that holds the source exactly, which takes
// a few functions for each dtype instead of one for each pair.
template <typename T>
using Wide = std::conditional_t<
    IsComplex(kDTypeOf<T>), Complex,
    std::conditional_t<std::is_integral_v<T>,
                       std::conditional_t<std::is_same_v<T, uint64_t>, uint64_t, int64_t>,
                       std::conditional_t<std::is_same_v<T, double>, double, float>>>;

template <typename T>
Wide<T> Widen(T value) {
  if constexpr (std::is_same_v<T, ComplexHalf>) {
    return Complex(std::complex<float>(value));
  } else {
    return static_cast<Wide<T>>(value);
  }
}

template <typename To, typename From>
To Convert(From value) {
  if constexpr (std::is_same_v<To, bool>) {
    return value != From{};
  } else if constexpr (std::is_same_v<To, ComplexHalf>) {
    return Convert<std::complex<float>>(value);
  } else if constexpr (IsComplex(kDTypeOf<To>)) {
    return To(Convert<Wide<typename To::value_type>>(value), std::imag(value));
  } else if constexpr (std::is_same_v<From, Complex>) {
    return Convert<To>(value.real());
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    // Out of range is undefined in C++; x86 gives the lowest value, which then wraps.
    if (std::is_same_v<To, uint64_t> && value >= 0 && value < From{0x1p64}) return To(value);
    return static_cast<To>(value > From{-0x1p63} && value < From{0x1p63} ? int64_t(value)
                                                                         : INT64_MIN);
  } else if constexpr (std::is_arithmetic_v<To>) {
    return static_cast<To>(value);
  } else {
    return To(static_cast<float>(value));
  }
}

template <typename Through>
using Store = void (*)(const Row& row, int64_t first, const Through* values, int64_t count);

template <typename Through>
Store<Through> StoreFor(DType dtype) {
  return VisitDType(dtype, []<typename To>() -> Store<Through> {
    return [](const Row& row, int64_t first, const Through* values, int64_t count) {
      for (int64_t i = 0; i < count; ++i) row.At<To>(0, first + i) = Convert<To>(values[i]);
    };
  });
}

// Between float32 and bfloat16, in blocks that the compiler turns into vector code.
template <typename To, typename From>
void ConvertRow(const Row& shared_row) {
  constexpr int64_t kBlock = 16;
  const Row row = shared_row;
  int64_t done = 0;
  if (row.step[0] == sizeof(To) && row.step[1] == sizeof(From)) {
    for (; done + kBlock <= row.count; done += kBlock) {
      std::array<From, kBlock> from;
      std::array<To, kBlock> to;
      std::memcpy(from.data(), row.data[1] + done * sizeof(From), sizeof(from));
      for (int64_t i = 0; i < kBlock; ++i) to[i] = from[i];
      std::memcpy(row.data[0] + done * sizeof(To), to.data(), sizeof(to));
    }
  }
  for (; done < row.count; ++done) row.At<To>(0, done) = row.At<From>(1, done);
}

}  // namespace

void CopyOnHost(const Tensor& destination, const Tensor& source) {
  if (destination.dtype() == source.dtype()) {
    CopyBytes(destination, source);
    return;
  }
  if (destination.dtype() == DType::kFloat32 && source.dtype() == DType::kBFloat16) {
    return ForEachRow({&destination, &source}, kElementGrain, &ConvertRow<float, BFloat16>);
  }
  if (destination.dtype() == DType::kBFloat16 && source.dtype() == DType::kFloat32) {
    return ForEachRow({&destination, &source}, kElementGrain, &ConvertRow<BFloat16, float>);
  }
  VisitDType(source.dtype(), [&]<typename From>() {
    const auto store = StoreFor<Wide<From>>(destination.dtype());
    ForEachRow({&destination, &source}, kElementGrain, [store](const Row& row) {
      constexpr int64_t kChunk = 256;
      std::array<Wide<From>, kChunk> values;
      for (int64_t first = 0; first < row.count; first += kChunk) {
        const int64_t count = std::min(kChunk, row.count - first);
        for (int64_t i = 0; i < count; ++i) values[i] = Widen(row.At<From>(1, first + i));
        store(row, first, values.data(), count);
      }
    });
  });
}

}  // namespace aoti::shim
