#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>

#include "aoti_shim/cpu/attention/head.h"

namespace aoti::shim::cpu {

void Attend(const Head<double>& head, double* workspace) {
  constexpr double kMinusInfinity = -std::numeric_limits<double>::infinity();
  double* const scores = workspace;
  for (int64_t row = 0; row < head.queries; ++row) {
    const Head<double> h = head.Queries(row, 1);
    const int64_t keys = h.VisibleKeys();
    double max = kMinusInfinity;
    for (int64_t j = 0; j < keys; ++j) {
      scores[j] = h.scale * std::inner_product(h.query.data, h.query.data + h.features,
                                               h.key.From(j, 0).data, 0.0);
      if (h.mask.data != nullptr) scores[j] += h.mask(0, j);
      max = std::max(max, scores[j]);
    }
    if (max == kMinusInfinity) max = 0;

    double sum = 0;
    std::fill_n(h.out.data, h.features, 0.0);
    for (int64_t j = 0; j < keys; ++j) {
      const double weight = std::exp(scores[j] - max);
      sum += weight;
      for (int64_t f = 0; f < h.features; ++f) h.out(0, f) += weight * h.value(j, f);
    }
    if (sum == 0) sum = 1;
    for (int64_t f = 0; f < h.features; ++f) h.out(0, f) /= sum;
    h.logsumexp(0, 0) = max + std::log(sum);
  }
}

}  // namespace aoti::shim::cpu
