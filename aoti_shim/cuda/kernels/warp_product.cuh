// One warp's product of a 16 x 16 matrix and a 16 x 8 one, on tensor cores where there are any.
//
// The matrices are spread over the lanes as PTX's mma.m16n8k16 has them. With g = lane / 4 and
// t = lane % 4, a lane holds these pairs, each of which runs along its matrix's last index:
//
//   a[0] = A[g][2t]    a[1] = A[g + 8][2t]    a[2] = A[g][2t + 8]    a[3] = A[g + 8][2t + 8]
//   b[0] = B[g][2t]    b[1] = B[g][2t + 8]                 where B is given by its transpose
//   c[0], c[1] = C[g][2t]    c[2], c[3] = C[g + 8][2t]
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace aoti::shim::cuda {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kAllLanes = 0xffff'ffff;

template <typename T>
struct alignas(2 * sizeof(T)) Pair {
  T first;
  T second;
};

template <typename T>
using LeftTile = std::array<Pair<T>, 4>;
template <typename T>
using RightTile = std::array<Pair<T>, 2>;
using SumTile = std::array<float, 4>;

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800

template <typename T>
__device__ uint32_t BitsOf(T value) {
  static_assert(sizeof(T) == sizeof(uint32_t));
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof(bits));
  return bits;
}

// Each shape takes four registers of A and two of B.
#define AOTI_MMA(shape_and_types, c, a0, a1, a2, a3, b0, b1)                         \
  asm volatile("mma.sync.aligned." shape_and_types                                   \
               " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"    \
               : "+f"((c)[0]), "+f"((c)[1]), "+f"((c)[2]), "+f"((c)[3])              \
               : "r"(BitsOf(a0)), "r"(BitsOf(a1)), "r"(BitsOf(a2)), "r"(BitsOf(a3)), \
                 "r"(BitsOf(b0)), "r"(BitsOf(b1)))

// The bits of each number that TF32 holds, or else the rest.
__device__ inline Pair<float> Part(Pair<float> pair, bool leading) {
  constexpr uint32_t kTf32Bits = 0xffff'e000;
  const Pair<float> high = {__uint_as_float(BitsOf(pair.first) & kTf32Bits),
                            __uint_as_float(BitsOf(pair.second) & kTf32Bits)};
  return leading ? high : Pair<float>{pair.first - high.first, pair.second - high.second};
}

// This shape wants columns t and t + 4 of eight. Any two do as well, if A and B agree on them.
__device__ inline void MultiplyAddTf32(SumTile& c, Pair<float> upper, Pair<float> lower,
                                       Pair<float> b) {
  AOTI_MMA("m16n8k8.row.col.f32.tf32.tf32.f32", c, upper.first, lower.first, upper.second,
           lower.second, b.first, b.second);
}

template <typename T>
__device__ void MultiplyAdd(SumTile& c, const LeftTile<T>& a, const RightTile<T>& b) {
  if constexpr (std::is_same_v<T, __half>) {
    AOTI_MMA("m16n8k16.row.col.f32.f16.f16.f32", c, a[0], a[1], a[2], a[3], b[0], b[1]);
  } else if constexpr (std::is_same_v<T, __nv_bfloat16>) {
    AOTI_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", c, a[0], a[1], a[2], a[3], b[0], b[1]);
  } else {
    // Three products of parts, the smallest first, keep about 20 bits, as PyTorch's kernel does.
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const Pair<float> upper = a[2 * half];
      const Pair<float> lower = a[2 * half + 1];
      MultiplyAddTf32(c, Part(upper, false), Part(lower, false), Part(b[half], true));
      MultiplyAddTf32(c, Part(upper, true), Part(lower, true), Part(b[half], false));
      MultiplyAddTf32(c, Part(upper, true), Part(lower, true), Part(b[half], true));
    }
  }
}

#undef AOTI_MMA

#else

template <typename T>
__device__ Pair<float> FromLane(Pair<T> pair, int lane) {
  return {__shfl_sync(kAllLanes, static_cast<float>(pair.first), lane),
          __shfl_sync(kAllLanes, static_cast<float>(pair.second), lane)};
}

// Not inlined, as each use would add hundreds of instructions.
template <typename T>
__device__ __attribute__((noinline)) SumTile Product(LeftTile<T> a, RightTile<T> b) {
  const int lane = static_cast<int>(threadIdx.x) % kWarpSize;
  SumTile c{};
#pragma unroll
  for (int step = 0; step < 8; ++step) {
    const int half = step / 4;
    const int t = step % 4;
    const std::array rows = {FromLane(a[2 * half], lane / 4 * 4 + t),
                             FromLane(a[2 * half + 1], lane / 4 * 4 + t)};
    const std::array columns = {FromLane(b[half], lane % 4 * 8 + t),
                                FromLane(b[half], lane % 4 * 8 + 4 + t)};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      c[i] += rows[i / 2].first * columns[i % 2].first + rows[i / 2].second * columns[i % 2].second;
    }
  }
  return c;
}

template <typename T>
__device__ void MultiplyAdd(SumTile& c, const LeftTile<T>& a, const RightTile<T>& b) {
  const SumTile product = Product(a, b);
#pragma unroll
  for (int i = 0; i < 4; ++i) c[i] += product[i];
}

#endif

}  // namespace aoti::shim::cuda
