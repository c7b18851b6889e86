#include "aoti_shim/cpu/grouped/grouped_mm.h"

#include <cstdint>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/gemm/matmul.h"

namespace aoti::shim::cpu {
namespace {

// Checks that the groups are in order and end by `extent`, and calls visit(group, start, length).
template <typename Visit>
void ForEachGroup(const Tensor& ends, int64_t extent, const Visit& visit) {
  const Tensor positions = Tensor::Empty(DType::kInt64, ends.sizes());
  Copy(positions, ends);
  int64_t start = 0;
  for (int64_t group = 0; group < positions.numel(); ++group) {
    const int64_t end = positions.data<int64_t>()[group];
    Require(start <= end && end <= extent, "expected offset ", group, " to be from ", start, " to ",
            extent, ", got ", end);
    if (end > start) visit(group, start, end - start);
    start = end;
  }
}

}  // namespace

Tensor MultiplyGroups(const GroupKernels& kernels, const Tensor& a, const Tensor& b,
                      const Tensor& ends, const Tensor& bias, std::optional<DType> dtype) {
  Require((a.rank() == 2 || a.rank() == 3) && (b.rank() == 2 || b.rank() == 3) &&
              a.dtype() == b.dtype() && a.size(-1) == b.size(-2),
          "expected operands of rank 2 or 3 whose dtypes and inner sizes agree, got ", a, " and ",
          b);
  Require(!bias.defined(), "a bias is not supported");
  Require(dtype.value_or(a.dtype()) == a.dtype(), "the result must have the dtype of ", a);
  const bool cuts_a = a.rank() == 2;
  const bool cuts_b = b.rank() == 2;
  Require(ends.defined() == (cuts_a || cuts_b),
          "expected offsets if and only if an operand has rank 2");
  const int64_t m = a.size(-2);
  const int64_t n = b.size(-1);
  if (!ends.defined()) {
    Tensor result = kernels.new_result(a, {a.size(0), m, n});
    kernels.bmm(result, a, b);
    return result;
  }

  Require(ends.rank() == 1 && (ends.dtype() == DType::kInt32 || ends.dtype() == DType::kInt64),
          "expected a vector of int32 or int64 offsets, got ", ends);
  if (cuts_a && cuts_b) {
    Tensor result = kernels.new_result(a, {ends.numel(), m, n});
    Zero(result);
    ForEachGroup(ends, a.size(1), [&](int64_t group, int64_t start, int64_t length) {
      kernels.mm(Select(result, 0, group), Narrow(a, 1, start, length),
                 Narrow(b, 0, start, length));
    });
    return result;
  }

  const Tensor& matrices = cuts_a ? b : a;
  Require(ends.numel() == matrices.size(0), "expected an offset for each matrix of ", matrices,
          ", got ", ends);
  Tensor result = kernels.new_result(a, {m, n});
  Zero(result);
  ForEachGroup(ends, cuts_a ? m : n, [&](int64_t group, int64_t start, int64_t length) {
    if (cuts_a) {
      kernels.mm(Narrow(result, 0, start, length), Narrow(a, 0, start, length),
                 Select(b, 0, group));
    } else {
      kernels.mm(Narrow(result, 1, start, length), Select(a, 0, group),
                 Narrow(b, 1, start, length));
    }
  });
  return result;
}

Tensor GroupedMm(const Tensor& a, const Tensor& b, const Tensor& ends, const Tensor& bias,
                 std::optional<DType> dtype) {
  const auto new_result = [](const Tensor& like, IntSpan sizes) {
    return Tensor::Empty(like.dtype(), sizes);
  };
  return MultiplyGroups({new_result, MmOut, BmmOut}, a, b, ends, bias, dtype);
}

Tensor ApplyExperts(const Tensor& tokens, const Tensor& experts, const Tensor& ends) {
  Require(tokens.rank() == 2 && experts.rank() == 3, "expected operands of ranks 2 and 3, got ",
          tokens, " and ", experts);
  return GroupedMm(tokens, experts, ends, {}, std::nullopt);
}

}  // namespace aoti::shim::cpu
