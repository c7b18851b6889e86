#include "aoti_shim/cpu/product/trilinear.h"

#include <algorithm>
#include <array>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/product/products.h"

namespace aoti::shim::cpu {
namespace {

// About how many elements the product of the first two operands may hold at a time.
constexpr int64_t kSliceElements = int64_t{1} << 20;

Tensor WithNewAxes(Tensor operand, IntSpan axes, int64_t rank) {
  Require(operand.rank() + std::ssize(axes) == rank, "expected ", operand, " with new dimensions ",
          axes, " to have rank ", rank);
  const AxisSet added = ToAxisSet(axes, rank);
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (added[axis]) operand = Unsqueeze(operand, axis);
  }
  return operand;
}

// Permutes three groups of axes into the three dimensions of a batch of matrices.
Tensor AsMatrices(const Tensor& operand, const std::array<const Dims*, 3>& groups, IntSpan sizes) {
  Dims permuted_sizes;
  Dims strides;
  Dims merged;
  for (const Dims* group : groups) {
    merged.push_back(1);
    for (const int64_t axis : *group) {
      permuted_sizes.push_back(sizes[axis]);
      strides.push_back(operand.size(axis) == 1 ? 0 : operand.stride(axis));
      merged.back() *= sizes[axis];
    }
  }
  return Reshape(operand.AsStrided(permuted_sizes, strides, operand.offset()), merged);
}

// Sums the broadcast product of two tensors of one rank over `summed`, which keep size 1.
Tensor Contract(const Tensor& a, const Tensor& b, const AxisSet& summed) {
  Dims sizes = BroadcastSizes(a.sizes(), b.sizes());
  Dims batch;
  Dims rows;
  Dims cols;
  Dims inner;
  for (int64_t axis = 0; axis < a.rank(); ++axis) {
    Dims& kept = a.size(axis) == b.size(axis) ? batch : (b.size(axis) == 1 ? rows : cols);
    (summed[axis] ? inner : kept).push_back(axis);
  }
  const Tensor product = Bmm(AsMatrices(a, {&batch, &rows, &inner}, sizes),
                             AsMatrices(b, {&batch, &inner, &cols}, sizes));
  Dims strides(sizes.size(), 1);
  int64_t stride = 1;
  for (const Dims* group : {&cols, &rows, &batch}) {
    for (size_t i = group->size(); i-- > 0;) {
      strides[(*group)[i]] = stride;
      stride *= sizes[(*group)[i]];
    }
  }
  for (const int64_t axis : inner) sizes[axis] = 1;
  return product.AsStrided(sizes, strides, 0);
}

}  // namespace

Tensor Trilinear(const Tensor& i1, const Tensor& i2, const Tensor& i3, IntSpan expand1,
                 IntSpan expand2, IntSpan expand3, IntSpan sumdim, int64_t unroll_dim) {
  CheckDType(i1.dtype(), kNumbers);
  Require(i2.dtype() == i1.dtype() && i3.dtype() == i1.dtype(), "expected one dtype, got ", i1,
          ", ", i2, " and ", i3);
  const int64_t rank = i1.rank() + std::ssize(expand1);
  Require(unroll_dim >= 0 && unroll_dim < rank, "expected an unroll_dim below ", rank, ", got ",
          unroll_dim);
  const DType type = ComputeType(i1.dtype());
  const Tensor a = WithNewAxes(Cast(i1, type), expand1, rank);
  const Tensor b = WithNewAxes(Cast(i2, type), expand2, rank);
  const Tensor c = WithNewAxes(Cast(i3, type), expand3, rank);
  const AxisSet summed = ToAxisSet(sumdim, rank);

  // Axes that the third operand lacks are summed in the first of two products.
  AxisSet summed_first;
  Dims partial_sizes = BroadcastSizes(a.sizes(), b.sizes());
  Dims sizes = BroadcastSizes(partial_sizes, c.sizes());
  Dims result_sizes;
  for (int64_t axis = 0; axis < rank; ++axis) {
    summed_first[axis] = summed[axis] && c.size(axis) == 1;
    if (summed_first[axis]) partial_sizes[axis] = 1;
    if (summed[axis]) {
      sizes[axis] = 1;
    } else {
      result_sizes.push_back(sizes[axis]);
    }
  }

  const Tensor result = Tensor::Empty(i1.dtype(), sizes);
  const int64_t length = sizes[unroll_dim];
  const int64_t step = CeilDiv(length, Product(partial_sizes) / kSliceElements + 1);
  for (int64_t start = 0; start < length; start += step) {
    const auto slice = [&](const Tensor& x) {
      const bool whole = summed[unroll_dim] || x.size(unroll_dim) == 1;
      return whole ? x : Narrow(x, unroll_dim, start, std::min(step, length - start));
    };
    Copy(slice(result), Contract(Contract(slice(a), slice(b), summed_first), slice(c), summed));
  }
  return result.AsStrided(result_sizes, DenseStrides(result_sizes), 0);
}

}  // namespace aoti::shim::cpu
