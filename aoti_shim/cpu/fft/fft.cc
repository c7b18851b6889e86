#include "aoti_shim/cpu/fft/fft.h"

#include <algorithm>
#include <cmath>
#include <complex>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/numerics/client.h"
#include "aoti_shim/threads/parallel.h"
#include "base/function_ref.h"

namespace aoti::shim::cpu {
namespace {

using numerics::Complex;

constexpr DTypeSet kComplexTypes = {DType::kComplex64, DType::kComplex128};

// The dimensions to transform, counted from 0.
Dims ToAxes(const Tensor& self, IntSpan dims) {
  Require(self.rank() > 0 && !dims.empty(), "expected a dimension to transform, found ", dims,
          " for ", self);
  ToAxisSet(dims, self.rank());  // Refuses repeats.
  Dims axes;
  for (const int64_t dim : dims) {
    axes.push_back(WrapDim(dim, self.rank()));
    Require(self.size(dim) > 0, "expected at least one sample along dimension ", dim, " of ", self);
  }
  return axes;
}

// Slowest first.
void SortByStride(int64_t* first, int64_t* last, IntSpan strides) {
  std::stable_sort(first, last, [&](int64_t a, int64_t b) { return strides[a] > strides[b]; });
}

// Dense strides with `axes` innermost, in that order, and the others as `input_strides` has them.
Dims OutputStrides(IntSpan sizes, IntSpan input_strides, const Dims& axes) {
  Dims order;
  for (int64_t axis = 0; axis < std::ssize(sizes); ++axis) {
    if (std::ranges::count(axes, axis) == 0) order.push_back(axis);
  }
  SortByStride(order.begin(), order.end(), input_strides);
  for (const int64_t axis : axes) order.push_back(axis);
  Dims strides(sizes.size());
  int64_t stride = 1;
  for (size_t i = order.size(); i-- > 0;) {
    strides[order[i]] = stride;
    stride *= sizes[order[i]];
  }
  return strides;
}

Tensor ToOutput(const Tensor& values, DType dtype, IntSpan input_strides, const Dims& axes) {
  Tensor output = Tensor::EmptyStrided(dtype, values.sizes(),
                                       OutputStrides(values.sizes(), input_strides, axes));
  Copy(output, values);
  return output;
}

double Scale(int64_t length, int64_t normalization) {
  Require(normalization >= 0 && normalization <= 2, "expected a normalization of 0, 1 or 2, found ",
          normalization);
  const auto size = static_cast<double>(length);
  if (normalization == 0) return 1;
  return 1 / (normalization == 1 ? std::sqrt(size) : size);
}

// Uninitialised signals, each contiguous along `axis`.
Tensor EmptySignals(IntSpan sizes, IntSpan input_strides, int64_t axis,
                    DType dtype = DType::kComplex128) {
  return Tensor::EmptyStrided(dtype, sizes, OutputStrides(sizes, input_strides, {axis}));
}

// Calls `body` on groups of signals from EmptySignals, on several threads. Each is a column.
void ForSignals(const Tensor& signals, int64_t axis,
                FunctionRef<void(numerics::Matrix<Complex>)> body) {
  constexpr int64_t kCostPerSample = 8;
  const int64_t length = signals.size(axis);
  ParallelFor(0, signals.numel() / length, CeilDiv(kElementGrain / kCostPerSample, length),
              [&](int64_t first, int64_t last) {
                body({signals.data<Complex>() + first * length, length, last - first});
              });
}

void TransformInPlace(const Tensor& signals, int64_t axis, int64_t normalization, bool forward) {
  const numerics::Library& library = numerics::LoadLibrary();
  const double scale = Scale(signals.size(axis), normalization);
  ForSignals(signals, axis,
             [&](numerics::Matrix<Complex> group) { library.Fourier(group, forward, scale); });
}

// Both are from EmptySignals, with one order of their other dimensions.
void TransformReal(const Tensor& signals, const Tensor& spectra, int64_t axis,
                   int64_t normalization, bool forward) {
  const numerics::Library& library = numerics::LoadLibrary();
  const int64_t length = signals.size(axis);
  const double scale = Scale(length, normalization);
  ForSignals(spectra, axis, [&](numerics::Matrix<Complex> group) {
    const int64_t first = (group.data - spectra.data<Complex>()) / group.rows;
    library.RealFourier({signals.data<double>() + first * length, length, group.columns}, group,
                        forward, scale);
  });
}

// Completes the spectra of real signals from their first halves.
void MirrorSpectra(numerics::Matrix<Complex> spectra) {
  const int64_t length = spectra.rows;
  for (int64_t column = 0; column < spectra.columns; ++column) {
    for (int64_t k = length / 2 + 1; k < length; ++k) {
      spectra(k, column) = std::conj(spectra(length - k, column));
    }
  }
}

// Transforms along each of `axes`, last first, into new complex128 tensors.
Tensor Transform(Tensor values, const Dims& axes, int64_t normalization, bool forward) {
  for (size_t i = axes.size(); i-- > 0;) {
    const Tensor signals = EmptySignals(values.sizes(), values.strides(), axes[i]);
    Copy(signals, values);
    TransformInPlace(signals, axes[i], normalization, forward);
    values = signals;
  }
  return values;
}

Dims AllButLast(Dims axes) {
  axes.resize(axes.size() - 1);
  return axes;
}

}  // namespace

Tensor FftComplexToComplex(const Tensor& self, IntSpan dims, int64_t normalization, bool forward) {
  CheckDType(self.dtype(), kComplexTypes);
  if (dims.empty()) return Clone(self);
  Dims axes = ToAxes(self, dims);
  SortByStride(axes.begin(), axes.end(), self.strides());
  return ToOutput(Transform(self, axes, normalization, forward), self.dtype(), self.strides(),
                  axes);
}

Tensor FftRealToComplex(const Tensor& self, IntSpan dims, int64_t normalization, bool onesided) {
  CheckDType(self.dtype(), {DType::kFloat32, DType::kFloat64});
  Dims axes = ToAxes(self, dims);
  SortByStride(axes.begin(), axes.end() - 1, self.strides());
  const int64_t last = axes.back();
  const Tensor signals = EmptySignals(self.sizes(), self.strides(), last, DType::kFloat64);
  Copy(signals, self);
  Dims sizes = self.sizes();
  if (onesided) sizes[last] = sizes[last] / 2 + 1;
  const Tensor spectra = EmptySignals(sizes, self.strides(), last);
  TransformReal(signals, spectra, last, normalization, /*forward=*/true);
  if (!onesided) ForSignals(spectra, last, &MirrorSpectra);
  return ToOutput(Transform(spectra, AllButLast(axes), normalization, /*forward=*/true),
                  self.dtype() == DType::kFloat32 ? DType::kComplex64 : DType::kComplex128,
                  self.strides(), axes);
}

Tensor FftComplexToReal(const Tensor& self, IntSpan dims, int64_t normalization,
                        int64_t last_size) {
  CheckDType(self.dtype(), kComplexTypes);
  const Dims axes = ToAxes(self, dims);
  const int64_t last = axes.back();
  const int64_t frequencies = last_size / 2 + 1;
  Require(last_size > 0, "expected a positive number of samples, found ", last_size);
  Require(self.size(last) >= frequencies, "expected ", frequencies, " frequencies for ", last_size,
          " samples along dimension ", last, ", found ", self);

  // PyTorch lays the result out after an intermediate tensor, which has these strides.
  Dims others = AllButLast(axes);
  SortByStride(others.begin(), others.end(), self.strides());
  const Dims strides =
      others.empty() ? Dims(self.strides()) : OutputStrides(self.sizes(), self.strides(), others);

  Dims sizes = self.sizes();
  sizes[last] = last_size;
  const Tensor signals = EmptySignals(sizes, strides, last, DType::kFloat64);
  sizes[last] = frequencies;
  const Tensor spectra = EmptySignals(sizes, strides, last);
  Copy(spectra,
       Transform(Narrow(self, last, 0, frequencies), others, normalization, /*forward=*/false));
  TransformReal(signals, spectra, last, normalization, /*forward=*/false);
  return ToOutput(signals, self.dtype() == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64,
                  strides, {last});
}

}  // namespace aoti::shim::cpu
