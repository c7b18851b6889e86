// Operators whose C functions take a Scalar as a double, though its type decides their result's
// dtype, or a double cannot hold it. PyTorch sends such calls here.

#include <optional>
#include <string_view>

#include "aoti_shim/cpu/index/scatter.h"
#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/cpu/pointwise/power.h"
#include "aoti_shim/cpu/sort/search.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

using shim::Tensor;

Tensor ScatterValue(const Tensor& self, int64_t dim, const Tensor& index, cpu::Number value,
                    const Tensor& out) {
  cpu::ScatterValueOut(out, self, dim, index, value);
  return out;
}

Tensor SearchNumber(const Tensor& sequence, cpu::Number value, bool out_int32, bool right,
                    std::optional<std::string_view> side, const std::optional<Tensor>& sorter) {
  return cpu::SearchSorted(sequence, cpu::AsOperand(value, sequence), out_int32, right, side,
                           sorter.value_or(Tensor()));
}

}  // namespace

AOTI_ATEN_OPS(ops) {
  ops.Def("aten::add.Scalar", cpu::WithNumber<cpu::Add, cpu::Number>,
          "(Tensor self, Scalar other, Scalar alpha=1) -> Tensor");
  ops.Def("aten::add.Tensor", cpu::Add, "(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor");
  ops.Def("aten::index_fill_.int_Scalar", cpu::IndexFillInPlace,
          "(Tensor(a!) self, int dim, Tensor index, Scalar value) -> Tensor(a!)");
  ops.Def("aten::mul.Scalar", cpu::WithNumber<cpu::Multiply>,
          "(Tensor self, Scalar other) -> Tensor");
  ops.Def("aten::pow.Scalar", cpu::PowerOfNumber, "(Scalar self, Tensor exponent) -> Tensor");
  ops.Def("aten::pow.Tensor_Scalar", cpu::PowerOfTensor,
          "(Tensor self, Scalar exponent) -> Tensor");
  ops.Def("aten::scatter.value_out", ScatterValue,
          "(Tensor self, int dim, Tensor index, Scalar value, *, Tensor(a!) out) -> Tensor(a!)");
  ops.Def("aten::searchsorted.Scalar", SearchNumber,
          "(Tensor sorted_sequence, Scalar self, *, bool out_int32=False, bool "
          "right=False, str? side=None, Tensor? sorter=None) -> Tensor");
}

}  // namespace aoti::proxy
