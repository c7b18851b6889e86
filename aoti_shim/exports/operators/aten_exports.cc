// The functions of c_shim_aten.h, which PyTorch's stable C++ API calls, and their CPU twins.

#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/factory/factory.h"
#include "aoti_shim/cpu/index/make_indices.h"
#include "aoti_shim/cpu/index/mask.h"
#include "aoti_shim/cpu/index/scatter.h"
#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/pointwise/compare.h"
#include "aoti_shim/cpu/reduce/reduce.h"
#include "aoti_shim/cpu/shape/pad.h"
#include "aoti_shim/cpu/shape/rearrange.h"
#include "aoti_shim/cpu/shape/repeat.h"
#include "aoti_shim/cpu/sort/sort.h"
#include "aoti_shim/exports/operators/operand_arguments.h"

namespace aoti::shim {

AOTI_SHIM_OP(aoti_torch_aten_amax,
             "aten::amax(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor",
             AtenTensorHandle self, const int64_t* dim, int64_t dim_len, int32_t keepdim,
             AtenTensorHandle* out) {
  return CallOp("amax", cpu::Amax, Returns(out), self, IntList{dim, dim_len}, keepdim != 0);
}

AOTI_SHIM_OP(aoti_torch_aten_fill__Scalar,
             "aten::fill_.Scalar(Tensor(a!) self, Scalar value) -> Tensor(a!)",
             AtenTensorHandle self, double value) {
  return CallDeviceOp("fill_", cpu::FillInPlace, Returns(), Out{self}, value);
}

AOTI_SHIM_OP(aoti_torch_aten_full,
             "aten::full(SymInt[] size, Scalar fill_value, *, ScalarType? dtype=None, Layout? "
             "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
             const int64_t* size, int64_t size_len, double value, int32_t* dtype, int32_t* layout,
             int32_t* device, int32_t device_index, int32_t* pin_memory, AtenTensorHandle* out) {
  return CallDeviceOp("full", cpu::Full, Returns(out), IntList{size, size_len}, value,
                      OptionalDTypeCode{dtype}, OptionalLayoutCode{layout},
                      OptionalDeviceCode{device, device_index}, OptionalFlag{pin_memory});
}

AOTI_SHIM_OP(aoti_torch_aten_narrow,
             "aten::narrow(Tensor(a) self, int dim, SymInt start, SymInt length) -> Tensor(a)",
             AtenTensorHandle self, int64_t dim, int64_t start, int64_t length,
             AtenTensorHandle* out) {
  return CallDeviceOp("narrow", Narrow, Returns(out), self, dim, start, length);
}

AOTI_SHIM_OP(aoti_torch_aten_new_empty,
             "aten::new_empty(Tensor self, SymInt[] size, *, ScalarType? dtype=None, Layout? "
             "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
             AtenTensorHandle self, const int64_t* size, int64_t size_len, int32_t* dtype,
             int32_t* layout, int32_t* device, int32_t device_index, int32_t* pin_memory,
             AtenTensorHandle* out) {
  return CallDeviceOp("new_empty", cpu::NewEmpty, Returns(out), self, IntList{size, size_len},
                      OptionalDTypeCode{dtype}, OptionalLayoutCode{layout},
                      OptionalDeviceCode{device, device_index}, OptionalFlag{pin_memory});
}

AOTI_SHIM_OP(aoti_torch_aten_new_zeros,
             "aten::new_zeros(Tensor self, SymInt[] size, *, ScalarType? dtype=None, Layout? "
             "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
             AtenTensorHandle self, const int64_t* size, int64_t size_len, int32_t* dtype,
             int32_t* layout, int32_t* device, int32_t device_index, int32_t* pin_memory,
             AtenTensorHandle* out) {
  return CallDeviceOp("new_zeros", cpu::NewZeros, Returns(out), self, IntList{size, size_len},
                      OptionalDTypeCode{dtype}, OptionalLayoutCode{layout},
                      OptionalDeviceCode{device, device_index}, OptionalFlag{pin_memory});
}

AOTI_SHIM_OP(
    aoti_torch_aten_pad,
    "aten::pad(Tensor self, SymInt[] pad, str mode=\"constant\", float? value=None) -> Tensor",
    AtenTensorHandle self, const int64_t* pad, int64_t pad_len, const char* mode, double* value,
    AtenTensorHandle* out) {
  return CallOp("pad", cpu::Pad, Returns(out), self, IntList{pad, pad_len}, mode, value);
}

AOTI_SHIM_OP(aoti_torch_aten_subtract_Tensor,
             "aten::subtract.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor",
             AtenTensorHandle self, AtenTensorHandle other, double alpha, AtenTensorHandle* out) {
  return CallOp("subtract", cpu::Subtract, Returns(out), self, other, Alpha{alpha});
}

AOTI_SHIM_OP(aoti_torch_aten_add_Tensor,
             "aten::add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor",
             AtenTensorHandle self, AtenTensorHandle other, double alpha, AtenTensorHandle* out) {
  return CallOp("add", cpu::Add, Returns(out), self, other, Alpha{alpha});
}

AOTI_SHIM_OP(aoti_torch_aten_all, "aten::all(Tensor self) -> Tensor", AtenTensorHandle self,
             AtenTensorHandle* out) {
  const auto op = [](const Tensor& tensor) { return cpu::All(tensor, std::nullopt, false); };
  return CallOp("all", op, Returns(out), self);
}

AOTI_SHIM_OP(aoti_torch_aten_all_dim,
             "aten::all.dim(Tensor self, int dim, bool keepdim=False) -> Tensor",
             AtenTensorHandle self, int64_t dim, int32_t keepdim, AtenTensorHandle* out) {
  return CallOp("all", cpu::All, Returns(out), self, IntList{&dim, 1}, keepdim != 0);
}

AOTI_SHIM_OP(aoti_torch_aten_all_dims,
             "aten::all.dims(Tensor self, int[]? dim=None, bool keepdim=False) -> Tensor",
             AtenTensorHandle self, const int64_t** dim, int64_t dim_len, int32_t keepdim,
             AtenTensorHandle* out) {
  return CallOp("all", cpu::All, Returns(out), self, OptionalIntList{dim, dim_len}, keepdim != 0);
}

AOTI_SHIM_OP(aoti_torch_aten_empty_strided,
             "aten::empty_strided(SymInt[] size, SymInt[] stride, *, ScalarType? dtype=None, "
             "Layout? layout=None, Device? device=None, bool? pin_memory=None) -> Tensor",
             const int64_t* size, int64_t size_len, const int64_t* stride, int64_t stride_len,
             int32_t* dtype, int32_t* layout, int32_t* device, int32_t device_index,
             int32_t* pin_memory, AtenTensorHandle* out) {
  return CallDeviceOp("empty_strided", cpu::EmptyWithStrides, Returns(out), IntList{size, size_len},
                      IntList{stride, stride_len}, OptionalDTypeCode{dtype},
                      OptionalLayoutCode{layout}, OptionalDeviceCode{device, device_index},
                      OptionalFlag{pin_memory});
}

AOTI_SHIM_OP(aoti_torch_aten_equal, "aten::equal(Tensor self, Tensor other) -> bool",
             AtenTensorHandle self, AtenTensorHandle other, int32_t* out) {
  const auto op = [out](const Tensor& a, const Tensor& b) { *out = cpu::AreEqual(a, b) ? 1 : 0; };
  return CallOp("equal", op, Returns(), self, other);
}

AOTI_SHIM_OP(aoti_torch_aten_expand,
             "aten::expand(Tensor(a) self, SymInt[] size, *, bool implicit=False) -> Tensor(a)",
             AtenTensorHandle self, const int64_t* size, int64_t size_len, int32_t /*implicit*/,
             AtenTensorHandle* out) {
  return CallDeviceOp("expand", cpu::ExpandTo, Returns(out), self, IntList{size, size_len});
}

AOTI_SHIM_OP(aoti_torch_aten_index_fill__int_Scalar,
             "aten::index_fill_.int_Scalar(Tensor(a!) self, int dim, Tensor index, Scalar value) "
             "-> Tensor(a!)",
             AtenTensorHandle self, int64_t dim, AtenTensorHandle index, double value) {
  return CallOp("index_fill_", cpu::IndexFillInPlace, Returns(), Out{self}, dim, index, value);
}

AOTI_SHIM_OP(aoti_torch_aten_index_fill__int_Tensor,
             "aten::index_fill_.int_Tensor(Tensor(a!) self, int dim, Tensor index, Tensor value) "
             "-> Tensor(a!)",
             AtenTensorHandle self, int64_t dim, AtenTensorHandle index, AtenTensorHandle value) {
  return CallOp("index_fill_", cpu::IndexFillInPlaceFrom, Returns(), Out{self}, dim, index, value);
}

AOTI_SHIM_OP(aoti_torch_aten_median, "aten::median(Tensor self) -> Tensor", AtenTensorHandle self,
             AtenTensorHandle* out) {
  return CallOp("median", cpu::Median, Returns(out), self);
}

AOTI_SHIM_OP(
    aoti_torch_aten_median_dim,
    "aten::median.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)",
    AtenTensorHandle self, int64_t dim, int32_t keepdim, AtenTensorHandle* values,
    AtenTensorHandle* indices) {
  return CallOp("median", cpu::MedianAlong, Returns(values, indices), self, dim, keepdim != 0);
}

AOTI_SHIM_OP(aoti_torch_aten_nonzero, "aten::nonzero(Tensor self) -> Tensor", AtenTensorHandle self,
             AtenTensorHandle* out) {
  return CallOp("nonzero", cpu::Nonzero, Returns(out), self);
}

AOTI_SHIM_OP(
    aoti_torch_aten_repeat_interleave_Tensor,
    "aten::repeat_interleave.Tensor(Tensor repeats, *, SymInt? output_size=None) -> Tensor",
    AtenTensorHandle repeats, int64_t* output_size, AtenTensorHandle* out) {
  return CallOp("repeat_interleave", cpu::RepeatInterleave, Returns(out), repeats, output_size);
}

AOTI_SHIM_OP(aoti_torch_aten_repeat_interleave_self_Tensor,
             "aten::repeat_interleave.self_Tensor(Tensor self, Tensor repeats, int? dim=None, *, "
             "SymInt? output_size=None) -> Tensor",
             AtenTensorHandle self, AtenTensorHandle repeats, int64_t* dim, int64_t* output_size,
             AtenTensorHandle* out) {
  return CallOp("repeat_interleave", cpu::RepeatSlices, Returns(out), self, repeats, dim,
                output_size);
}

AOTI_SHIM_OP(aoti_torch_aten_repeat_interleave_self_int,
             "aten::repeat_interleave.self_int(Tensor self, SymInt repeats, int? dim=None, *, "
             "SymInt? output_size=None) -> Tensor",
             AtenTensorHandle self, int64_t repeats, int64_t* dim, int64_t* output_size,
             AtenTensorHandle* out) {
  const auto op = [](const Tensor& tensor, int64_t count, auto... rest) {
    cpu::Require(count >= 0, "repeats must not be negative, got ", count);
    return cpu::RepeatSlices(tensor, ScalarTensor(count), rest...);
  };
  return CallOp("repeat_interleave", op, Returns(out), self, repeats, dim, output_size);
}

AOTI_SHIM_OP(aoti_torch_aten_roll,
             "aten::roll(Tensor self, SymInt[1] shifts, int[1] dims=[]) -> Tensor",
             AtenTensorHandle self, const int64_t* shifts, int64_t shifts_len, const int64_t* dims,
             int64_t dims_len, AtenTensorHandle* out) {
  return CallOp("roll", cpu::Roll, Returns(out), self, IntList{shifts, shifts_len},
                IntList{dims, dims_len});
}

AOTI_SHIM_OP(aoti_torch_aten_slice_Tensor,
             "aten::slice.Tensor(Tensor(a) self, int dim=0, SymInt? start=None, SymInt? end=None, "
             "SymInt step=1) -> Tensor(a)",
             AtenTensorHandle self, int64_t dim, int64_t* start, int64_t* end, int64_t step,
             AtenTensorHandle* out) {
  return CallDeviceOp("slice", Slice, Returns(out), self, dim, start, end, step);
}

AOTI_SHIM_OP(aoti_torch_cpu_narrow,
             "aten::narrow(Tensor(a) self, int dim, SymInt start, SymInt length) -> Tensor(a)",
             AtenTensorHandle self, int64_t dim, int64_t start, int64_t length,
             AtenTensorHandle* out) {
  return aoti_torch_aten_narrow(self, dim, start, length, out);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_pad,
    "aten::pad(Tensor self, SymInt[] pad, str mode=\"constant\", float? value=None) -> Tensor",
    AtenTensorHandle self, const int64_t* pad, int64_t pad_len, const char* mode, double* value,
    AtenTensorHandle* out) {
  return aoti_torch_aten_pad(self, pad, pad_len, mode, value, out);
}

}  // namespace aoti::shim
