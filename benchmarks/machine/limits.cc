// Measures the machine's float32 FMA rate and its memory read bandwidth, and prints them as JSON.
//
// Usage: limits THREADS

#include <omp.h>
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdlib>
#include <iostream>

// clang-format off
#include "aoti_shim/cpu/simd/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "benchmarks/machine/limits.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace aoti::benchmarks::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
using Vector = hn::Vec<decltype(kFloats)>;

// Keeps the work that made `value` from being optimized away.
HWY_INLINE void Use(Vector value) { hwy::PreventElision(hn::ReduceSum(kFloats, value)); }

// Returns the number of floating-point operations done.
double MultiplyAndAdd(size_t steps) {
  // Enough to hide the latency of two FMA units, and few enough for 16 registers.
  constexpr size_t kChains = 12;
  const Vector factor = hn::Set(kFloats, 0.5F);
  const Vector addend = hn::Set(kFloats, static_cast<float>(steps));
  Vector chains[kChains];
#pragma GCC unroll 12
  for (size_t i = 0; i < kChains; ++i) chains[i] = hn::Iota(kFloats, i);
  for (size_t step = 0; step < steps; ++step) {
#pragma GCC unroll 12
    for (Vector& chain : chains) chain = hn::MulAdd(chain, factor, addend);
  }
#pragma GCC unroll 12
  for (const Vector chain : chains) Use(chain);
  return static_cast<double>(2 * steps * kChains * hn::Lanes(kFloats));
}

// Walks `streams` equal parts of the values side by side, and returns the number of bytes read.
double Read(const float* values, size_t count, size_t streams) {
  const size_t lanes = hn::Lanes(kFloats);
  const size_t part = count / streams;
  Vector bits = hn::Zero(kFloats);
  size_t done = 0;
  for (; done + (2 * lanes) <= part; done += 2 * lanes) {
    for (size_t stream = 0; stream < streams; ++stream) {
      const float* next = values + (stream * part) + done;
      bits = hn::Or3(bits, hn::LoadU(kFloats, next), hn::LoadU(kFloats, next + lanes));
    }
  }
  Use(bits);
  return static_cast<double>(done * streams * sizeof(float));
}

}  // namespace aoti::benchmarks::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::benchmarks {

HWY_EXPORT(MultiplyAndAdd);
HWY_EXPORT(Read);

namespace {

// Every thread calls `work`, which returns an amount. A limit is the best rate, not a typical one.
template <typename Work>
double BestRate(int threads, int attempts, const Work& work) {
  double best = 0;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    double amount = 0;
    const auto start = std::chrono::steady_clock::now();
#pragma omp parallel num_threads(threads) reduction(+ : amount)
    amount += work(static_cast<size_t>(omp_get_thread_num()));
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    best = std::max(best, amount / seconds.count());
  }
  return best;
}

double FlopsPerSecond(int threads) {
  return BestRate(threads, 20,
                  [](size_t) { return HWY_DYNAMIC_DISPATCH(MultiplyAndAdd)(5'000'000); });
}

double BytesPerSecond(int threads) {
  constexpr size_t kBytes = size_t{512} << 20;  // Beyond the last-level cache.
  void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) HWY_ABORT("cannot allocate %zu bytes", kBytes);
  madvise(memory, kBytes, MADV_HUGEPAGE);
  auto* values = static_cast<float*>(memory);
  const size_t share = kBytes / sizeof(float) / threads;
#pragma omp parallel num_threads(threads)
  std::fill_n(values + (omp_get_thread_num() * share), share, 1.0F);

  // Processors differ in how many streams their prefetchers serve best.
  double best = 0;
  for (const size_t streams : {1, 2, 4, 8}) {
    const auto read = [=](size_t thread) {
      return HWY_DYNAMIC_DISPATCH(Read)(values + (thread * share), share, streams);
    };
    best = std::max(best, BestRate(threads, 4, read));
  }
  munmap(memory, kBytes);
  return best;
}

}  // namespace
}  // namespace aoti::benchmarks

int main(int argc, char** argv) {
  const int threads = argc == 2 ? static_cast<int>(std::strtol(argv[1], nullptr, 10)) : 0;
  if (threads < 1) {
    std::cerr << "usage: limits THREADS\n";
    return 2;
  }
  std::cout << "{\"flops_per_second\": " << aoti::benchmarks::FlopsPerSecond(threads)
            << ", \"bytes_per_second\": " << aoti::benchmarks::BytesPerSecond(threads) << "}\n";
  return 0;
}
#endif
