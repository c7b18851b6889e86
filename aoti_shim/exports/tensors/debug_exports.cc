// What a model calls if it was compiled to check or to print its intermediate values.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <span>
#include <string>
#include <string_view>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim {
namespace {

// Contiguous float64 on the host. A complex element becomes its two parts.
Tensor AsDoubles(const Tensor& tensor) {
  const Tensor reals = IsComplex(tensor.dtype()) ? ViewAsReal(tensor) : tensor;
  Tensor result = Tensor::Empty(DType::kFloat64, reals.sizes());
  Copy(result, reals);
  return result;
}

void CheckFinite(std::string_view name, const Tensor& tensor) {
  if (IsInteger(tensor.dtype()) || IsBool(tensor.dtype())) return;
  const Tensor doubles = AsDoubles(tensor);
  for (const double value : std::span(doubles.data<double>(), doubles.numel())) {
    if (std::isfinite(value)) continue;
    Fail(ErrorCode::kModelFailed, name, " (", tensor, ") holds ",
         std::isnan(value) ? "a NaN" : "an infinity");
  }
}

// All the values of a small tensor, and a summary of a larger one's.
std::string Summarize(const Tensor& tensor) {
  constexpr int64_t kMostToList = 64;
  const Tensor doubles = AsDoubles(tensor);
  const std::span values(doubles.data<double>(), doubles.numel());
  const std::string heading = Concat(tensor, ", strides ", tensor.strides());
  if (tensor.numel() <= kMostToList) return Concat(heading, ", values [", Join(values), "]");
  const auto [lowest, highest] = std::ranges::minmax(values);
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  return Concat(heading, ", min ", lowest, ", max ", highest, ", mean ",
                sum / static_cast<double>(values.size()));
}

}  // namespace

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_check_inf_and_nan, const char* name,
                   AtenTensorHandle tensor) {
  return CallDeviceOp("check_inf_and_nan", CheckFinite, Returns(), name, tensor);
}

// Prints to standard error, where it cannot corrupt a program's results.
AOTI_SHIM_FUNCTION(void, aoti_torch_print_tensor_handle, AtenTensorHandle tensor,
                   const char* label) {
  const AOTITorchError status = Guard("print_tensor_handle", [&] {
    std::fputs(Concat(Decode(label), ": ", Summarize(Unwrap(tensor)), "\n").c_str(), stderr);
  });
  if (status == kSuccess) return;
  // The caller cannot see a failure, and the model can go on.
  if (const auto error = TakePendingError()) std::fprintf(stderr, "%s\n", error->what());
}

}  // namespace aoti::shim
