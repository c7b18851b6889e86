#include "aoti_shim/cpu/sample/blend.h"

#include <algorithm>
#include <numeric>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

// Blends in[lines, from, inner] into out[lines, outputs, inner].
template <typename T>
void BlendLines(const Blend& blend, int64_t from, int64_t lines, int64_t inner, const T* in,
                T* out) {
  const int64_t to = blend.outputs();
  const int64_t cost = inner * (std::ssize(blend.taps) / to + 1);
  ParallelFor(0, lines * to, CeilDiv(kElementGrain, cost), [&](int64_t begin, int64_t end) {
    const T* line = in + begin / to * from * inner;
    int64_t position = begin % to;
    for (T* sums = out + begin * inner; sums != out + end * inner; sums += inner) {
      const auto* const first = blend.taps.data() + blend.starts[position];
      const auto* const last = blend.taps.data() + blend.starts[position + 1];
      constexpr int64_t kLeastVectorized = 8;
      if (inner < kLeastVectorized) {
        for (int64_t i = 0; i < inner; ++i) {
          T sum = 0;
          for (auto tap = first; tap != last; ++tap)
            sum += static_cast<T>(tap->weight) * line[tap->index * inner + i];
          sums[i] = sum;
        }
      } else {
        std::fill_n(sums, inner, T{0});
        for (auto tap = first; tap != last; ++tap) {
          const T* const values = line + tap->index * inner;
          const auto weight = static_cast<T>(tap->weight);
#pragma omp simd
          for (int64_t i = 0; i < inner; ++i) sums[i] += weight * values[i];
        }
      }
      if (++position == to) {
        position = 0;
        line += from * inner;
      }
    }
  });
}

}  // namespace

Blend Blend::Transposed(int64_t inputs) const {
  Blend result = {std::vector<Tap>(taps.size()), std::vector<size_t>(inputs + 1)};
  for (const Tap& tap : taps) ++result.starts[tap.index + 1];
  std::partial_sum(result.starts.begin(), result.starts.end(), result.starts.begin());
  std::vector<size_t> next = result.starts;
  for (int64_t output = 0; output < outputs(); ++output) {
    for (size_t i = starts[output]; i < starts[output + 1]; ++i) {
      result.taps[next[taps[i].index]++] = {output, taps[i].weight};
    }
  }
  return result;
}

Tensor BlendAxis(const Tensor& self, int64_t dim, const Blend& blend, MemoryFormat format) {
  Dims sizes = self.sizes();
  sizes[dim] = blend.outputs();
  Tensor result = Tensor::Empty(self.dtype(), sizes, format);
  if (result.numel() == 0) return result;
  const int64_t inner = result.stride(dim);
  VisitDTypeIn<float, double>(self.dtype(), [&]<typename T>() {
    BlendLines(blend, self.size(dim), result.numel() / (blend.outputs() * inner), inner,
               self.data<T>(), result.data<T>());
  });
  return result;
}

}  // namespace aoti::shim::cpu
