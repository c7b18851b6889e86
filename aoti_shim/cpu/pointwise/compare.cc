#include "aoti_shim/cpu/pointwise/compare.h"

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/pointwise/map.h"

namespace aoti::shim::cpu {
namespace {

constexpr DTypeSet kComparable = kBools | kNumbers | kWideUnsigned;

// `operand` rounded to `dtype`, in its compute type, and with the sizes of `out`.
Tensor Align(const Tensor& operand, DType dtype, const Tensor& out) {
  return Expand(Cast(Cast(operand, dtype), ComputeType(dtype)), out.sizes());
}

Tensor Compare(const Tensor& self, const Tensor& other, bool if_equal) {
  const DType dtype = CommonType(self, other, kComparable);
  Tensor out = EmptyPointwise(DType::kBool, {&self, &other});
  const Tensor a = Align(self, dtype, out);
  const Tensor b = Align(other, dtype, out);
  VisitNumber(a.dtype(), [&]<typename T>() {
    ForEachElement<bool, T, T>({&out, &a, &b},
                               [if_equal](bool& z, T x, T y) { z = (x == y) == if_equal; });
  });
  return out;
}

}  // namespace

Tensor Equal(const Tensor& self, const Tensor& other) { return Compare(self, other, true); }

Tensor NotEqual(const Tensor& self, const Tensor& other) { return Compare(self, other, false); }

Tensor Where(const Tensor& condition, const Tensor& self, const Tensor& other) {
  CheckDType(condition.dtype(), {DType::kBool, DType::kUInt8});
  const DType dtype = CommonType(self, other, kComparable);
  const Tensor out = EmptyPointwise(ComputeType(dtype), {&condition, &self, &other});
  const Tensor mask = Expand(Cast(condition, DType::kBool), out.sizes());
  const Tensor a = Align(self, dtype, out);
  const Tensor b = Align(other, dtype, out);
  VisitNumber(out.dtype(), [&]<typename T>() {
    ForEachElement<T, bool, T, T>({&out, &mask, &a, &b},
                                  [](T& z, bool holds, T x, T y) { z = holds ? x : y; });
  });
  return Cast(out, dtype);
}

}  // namespace aoti::shim::cpu
