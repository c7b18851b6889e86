#include "tests/cuda/support.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <random>
#include <span>
#include <vector>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/test_tensors.h"
#include "base/fail.h"
#include "base/small_float.h"

namespace aoti::shim::cuda {
namespace {

Tensor Move(const Tensor& tensor, Device device) {
  if (!tensor.defined()) return tensor;
  const auto count = static_cast<int64_t>(tensor.storage().nbytes()) / tensor.element_size();
  const Tensor all = Tensor::Empty(tensor.dtype(), {count}, MemoryFormat::kContiguous, device);
  Copy(all, tensor.AsStrided({count}, {1}, 0));
  return all.AsStrided(tensor.sizes(), tensor.strides(), tensor.offset());
}

double UsualTolerance(DType dtype) {
  if (dtype == DType::kBFloat16) return 2e-2;
  if (dtype == DType::kFloat16) return 3e-3;
  if (dtype == DType::kFloat64 || dtype == DType::kComplex128) return 1e-12;
  return IsInteger(dtype) || IsBool(dtype) ? 0 : 1e-5;
}

}  // namespace

void CudaTest::SetUp() {
  try {
    LoadLibrary();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kUnsupported) throw;
    GTEST_SKIP() << "needs a GPU: " << error.what();
  }
}

Tensor Random(IntSpan sizes, DType dtype) {
  static std::mt19937 generator(
      1);  // NOLINT(cert-msc32-c, cert-msc51-cpp, bugprone-random-generator-seed)
  const Tensor tensor = Tensor::Empty(DType::kComplex128, sizes);
  const double step = IsInteger(dtype) ? 1 : 0.125;
  const auto draw = [&] { return step * (static_cast<int>(generator() % 33) - 16); };
  std::ranges::generate(std::span(tensor.data<std::complex<double>>(), tensor.numel()),
                        [&] { return std::complex<double>{draw(), draw()}; });
  return Cast(tensor, dtype);
}

Tensor ToGpu(const Tensor& tensor, int32_t index) { return Move(tensor, Gpu(index)); }

Tensor ToHost(const Tensor& tensor) { return Move(tensor, Device()); }

::testing::AssertionResult Matches(const Tensor& on_gpu, const Tensor& expected, double tolerance) {
  if (on_gpu.device().type != DeviceType::kCuda || on_gpu.dtype() != expected.dtype() ||
      on_gpu.sizes() != expected.sizes() ||
      !AreEquivalentStrides(expected.sizes(), on_gpu.strides(), expected.strides())) {
    return ::testing::AssertionFailure()
           << Concat("expected ", expected, " with strides ", expected.strides(), " on a GPU, got ",
                     on_gpu, " with strides ", on_gpu.strides());
  }
  const auto actual = Values<std::complex<double>>(ToHost(on_gpu));
  const auto wanted = Values<std::complex<double>>(expected);
  double scale = 0;
  for (const std::complex<double> value : wanted) {
    if (std::isfinite(std::abs(value))) scale = std::max(scale, std::abs(value));
  }
  const double limit = scale * (tolerance >= 0 ? tolerance : UsualTolerance(expected.dtype()));
  for (size_t i = 0; i < wanted.size(); ++i) {
    const bool both_nan = std::isnan(actual[i].real()) && std::isnan(wanted[i].real());
    if (both_nan || actual[i] == wanted[i] || std::abs(actual[i] - wanted[i]) <= limit) continue;
    return ::testing::AssertionFailure() << Concat("element ", i, " of ", expected, " is ")
                                         << actual[i] << ", and not " << wanted[i];
  }
  return ::testing::AssertionSuccess();
}

}  // namespace aoti::shim::cuda
