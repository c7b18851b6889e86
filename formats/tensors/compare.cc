#include "formats/tensors/compare.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

#include "base/fail.h"
#include "formats/tensors/dense.h"
#include "formats/tensors/elements.h"

namespace aoti::io {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// Magnitudes from here up are taken for masking values.
double MaskMagnitude(DType dtype) { return dtype == DType::kFloat16 ? 65000 : 1e37; }

double FiniteMagnitude(std::complex<double> value) {
  const double magnitude = value.imag() == 0 ? std::abs(value.real()) : std::abs(value);
  return std::isfinite(magnitude) ? magnitude : 0;
}

double ScaleOf(const Elements& elements, double mask_magnitude) {
  double scale = 0;
  for (size_t i = 0; i < elements.size(); ++i) {
    const double magnitude = FiniteMagnitude(elements.Value(i));
    if (magnitude < mask_magnitude) scale = std::max(scale, magnitude);
  }
  return scale;
}

// Never NaN: infinite where only one side is finite.
double Distance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b) ? std::abs(a - b) : kInfinity;
}

double Distance(std::complex<double> a, std::complex<double> b) {
  return std::hypot(Distance(a.real(), b.real()), Distance(a.imag(), b.imag()));
}

}  // namespace

Tolerance DefaultTolerance(DType dtype) {
  switch (dtype) {
    case DType::kFloat64:
    case DType::kComplex128:
      return {.rtol = 1e-7};
    case DType::kFloat32:
    case DType::kComplex64:
      return {.rtol = 2e-4};
    case DType::kFloat16:
    case DType::kComplex32:
      return {.rtol = 1e-2};
    case DType::kBFloat16:
      return {.rtol = 4e-2};
    case DType::kFloat8E4M3FN:  // For float8, one step between neighbouring values.
    case DType::kFloat8E4M3FNUZ:
      return {.rtol = 0.125};
    case DType::kFloat8E5M2:
    case DType::kFloat8E5M2FNUZ:
      return {.rtol = 0.25};
    default:
      return {};
  }
}

Comparison Compare(const TensorView& actual, const TensorView& expected, Tolerance tolerance) {
  Comparison result;
  if (actual.dtype() != expected.dtype() || actual.sizes() != expected.sizes()) {
    result.relative_error = kInfinity;
    result.description = Concat("expected ", TypeName(expected), ", got ", TypeName(actual));
    return result;
  }
  const NumberKind kind = KindOf(expected.dtype());
  const bool is_exact = kind == NumberKind::kInteger || kind == NumberKind::kPacked;
  const Elements got(actual);
  const Elements wanted(expected);
  const double tensor_scale = ScaleOf(wanted, MaskMagnitude(expected.dtype()));

  size_t worst = 0;
  double worst_distance = 0;
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (got.Bytes(i) == wanted.Bytes(i)) continue;
    const double distance = is_exact ? kInfinity : Distance(got.Value(i), wanted.Value(i));
    if (distance == 0) continue;
    const double scale = std::max(tensor_scale, FiniteMagnitude(wanted.Value(i)));
    result.relative_error =
        std::max(result.relative_error, scale > 0 ? distance / scale : kInfinity);
    if (distance != kInfinity && distance <= tolerance.atol + (tolerance.rtol * scale)) continue;
    ++result.num_mismatches;
    if (distance > worst_distance) {
      worst_distance = distance;
      worst = i;
    }
  }

  result.matches = result.num_mismatches == 0;
  const std::string error = Concat("relative error ", FormatNumber(result.relative_error, 2));
  if (result.matches) {
    result.description = result.relative_error == 0 ? "identical" : error;
    return result;
  }
  result.worst_index = Unflatten(worst, expected.sizes());
  const int digits = DefaultTolerance(expected.dtype()).rtol < 1e-6 ? 16 : 8;
  result.description = Concat(result.num_mismatches, " of ", wanted.size(), " elements differ; at ",
                              result.worst_index, " expected ", wanted.Text(worst, digits),
                              ", got ", got.Text(worst, digits));
  if (!is_exact) {
    result.description += Concat("; ", error, " (rtol ", FormatNumber(tolerance.rtol), ", atol ",
                                 FormatNumber(tolerance.atol), ')');
  }
  return result;
}

}  // namespace aoti::io
