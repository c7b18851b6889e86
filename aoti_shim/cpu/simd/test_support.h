// What the tests of Highway kernels share.
#pragma once

// clang-format off
#include "aoti_shim/cpu/simd/dot_targets.h"
#include <hwy/targets.h>
// clang-format on

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <random>
#include <string>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/tensor.h"
#include "tests/support/errors.h"

namespace aoti::testing {

// Runs a test on each instruction set that is compiled and that this CPU has.
class SimdTargetTest : public ::testing::TestWithParam<int64_t> {
 protected:
  // The lesser ones serve the kernels that are not compiled for it.
  void SetUp() override { hwy::SetSupportedTargetsForTest(hwy::SupportedTargets() & -GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

#define AOTI_TEST_ON_SIMD_TARGETS(Suite)                                        \
  INSTANTIATE_TEST_SUITE_P(                                                     \
      Targets, Suite, ::testing::ValuesIn(hwy::SupportedAndGeneratedTargets()), \
      [](const auto& target) { return std::string(hwy::TargetName(target.param)); })

// A contiguous tensor of values in (-bound, bound).
inline shim::Tensor RandomTensor(shim::IntSpan sizes, DType dtype = DType::kFloat32,
                                 double bound = 1) {
  static std::minstd_rand generator(1);
  std::uniform_real_distribution<float> distribution(-1, 1);
  const shim::Tensor values = shim::Tensor::Empty(DType::kFloat64, sizes);
  for (int64_t i = 0, count = values.numel(); i < count; ++i) {
    values.data<double>()[i] = bound * distribution(generator);
  }
  return shim::Cast(values, dtype);
}

// A contiguous float64 copy.
inline shim::Tensor ToDoubles(const shim::Tensor& tensor) {
  const shim::Tensor result = shim::Tensor::Empty(DType::kFloat64, tensor.sizes());
  shim::Copy(result, tensor);
  return result;
}

// Whether elements differ by at most `tolerance` * (1 + |expected|). NaN matches NaN, and
// an infinity itself.
inline ::testing::AssertionResult AllClose(const shim::Tensor& actual, const shim::Tensor& expected,
                                           double tolerance) {
  if (actual.sizes() != expected.sizes()) {
    return ::testing::AssertionFailure() << Concat("expected ", expected, ", got ", actual);
  }
  const shim::Tensor actual_values = ToDoubles(actual);
  const shim::Tensor expected_values = ToDoubles(expected);
  for (int64_t i = 0, count = actual.numel(); i < count; ++i) {
    const double got = actual_values.data<double>()[i];
    const double want = expected_values.data<double>()[i];
    const bool close = std::isfinite(want)
                           ? std::abs(got - want) <= tolerance * (1 + std::abs(want))
                           : got == want || (std::isnan(want) && std::isnan(got));
    if (!close) {
      return ::testing::AssertionFailure()
             << "element " << i << ": expected " << want << ", got " << got;
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace aoti::testing
