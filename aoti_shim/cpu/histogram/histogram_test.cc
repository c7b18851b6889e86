#include "aoti_shim/cpu/histogram/histogram.h"

#include <aoti/error.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>

#include "aoti_shim/core/test_tensors.h"

namespace aoti::shim::cpu {
namespace {

TEST(HistogramTest, RefusesWhatHasNoBins) {
  EXPECT_THROW(Histc(VectorOf<float>({1, NAN}), 4, 0, 0), Error);
  EXPECT_THROW(Histc(Iota({3}), INT64_MAX, 0, 1), Error);
  EXPECT_THROW(Bincount(VectorOf<int64_t>({INT64_MAX}), {}, 0), Error);
}

TEST(HistogramTest, RefusesTooFewWeights) {
  EXPECT_THROW(Histogram(Iota({3}), 2, std::nullopt, Iota({2}), false), Error);
  EXPECT_THROW(Bincount(VectorOf<int64_t>({0, 1}), Iota({1}), 0), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
