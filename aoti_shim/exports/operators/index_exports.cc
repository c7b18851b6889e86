#include <cstdint>
#include <vector>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/index/advanced_index.h"
#include "aoti_shim/cpu/index/make_indices.h"
#include "aoti_shim/cpu/index/mask.h"
#include "aoti_shim/cpu/index/scatter.h"

namespace aoti::shim {
namespace {

// An absent tensor is a null handle.
struct NullableHandles {
  const AtenTensorHandle* data;
  uint32_t size;
};

std::vector<Tensor> Decode(NullableHandles list) {
  std::vector<Tensor> tensors;
  tensors.reserve(list.size);
  for (uint32_t i = 0; i < list.size; ++i) tensors.push_back(shim::Decode(&list.data[i]));
  return tensors;
}

}  // namespace

AOTI_SHIM_OP(aoti_torch_cpu_index_Tensor,
             "aten::index.Tensor(Tensor self, Tensor?[] indices) -> Tensor", AtenTensorHandle self,
             const AtenTensorHandle** indices, int64_t indices_size, AtenTensorHandle* ret0) {
  return CallDeviceOp("index", cpu::Index, Returns(ret0), self,
                      OptionalTensorList{indices, indices_size});
}

AOTI_SHIM_OP(aoti_torch_cpu_index_put,
             "aten::index_put(Tensor self, Tensor?[] indices, Tensor values, bool "
             "accumulate=False) -> Tensor",
             AtenTensorHandle self, const AtenTensorHandle** indices, int64_t indices_size,
             AtenTensorHandle values, int32_t accumulate, AtenTensorHandle* ret0) {
  return CallDeviceOp("index_put", cpu::IndexPut, Returns(ret0), self,
                      OptionalTensorList{indices, indices_size}, values, accumulate != 0);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_index_put_out, AtenTensorHandle out,
                   AtenTensorHandle self, const AtenTensorHandle* indices, uint32_t indices_size,
                   AtenTensorHandle values, bool accumulate) {
  return CallDeviceOp("index_put", cpu::IndexPutOut, Returns(), Out{out}, self,
                      NullableHandles{indices, indices_size}, values, accumulate);
}

AOTI_SHIM_OP(aoti_torch_cpu_index_reduce,
             "aten::index_reduce(Tensor self, int dim, Tensor index, Tensor source, str reduce, *, "
             "bool include_self=True) -> Tensor",
             AtenTensorHandle self, int64_t dim, AtenTensorHandle index, AtenTensorHandle source,
             const char* reduce, int32_t include_self, AtenTensorHandle* ret0) {
  return CallDeviceOp("index_reduce", cpu::IndexReduce, Returns(ret0), self, dim, index, source,
                      reduce, include_self != 0);
}

AOTI_SHIM_OP(aoti_torch_cpu_scatter_src_out,
             "aten::scatter.src_out(Tensor self, int dim, Tensor index, Tensor src, *, Tensor(a!) "
             "out) -> Tensor(a!)",
             AtenTensorHandle out, AtenTensorHandle self, int64_t dim, AtenTensorHandle index,
             AtenTensorHandle src) {
  return CallDeviceOp("scatter", cpu::ScatterOut, Returns(), Out{out}, self, dim, index, src);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_scatter_out, AtenTensorHandle out,
                   AtenTensorHandle self, int64_t dim, AtenTensorHandle index,
                   AtenTensorHandle src) {
  return aoti_torch_cpu_scatter_src_out(out, self, dim, index, src);
}

AOTI_SHIM_OP(aoti_torch_cpu_scatter_value_out,
             "aten::scatter.value_out(Tensor self, int dim, Tensor index, Scalar value, *, "
             "Tensor(a!) out) -> Tensor(a!)",
             AtenTensorHandle out, AtenTensorHandle self, int64_t dim, AtenTensorHandle index,
             double value) {
  return CallDeviceOp("scatter", cpu::ScatterValueOut, Returns(), Out{out}, self, dim, index,
                      value);
}

AOTI_SHIM_OP(aoti_torch_cpu_scatter_reduce_two_out,
             "aten::scatter_reduce.two_out(Tensor self, int dim, Tensor index, Tensor src, str "
             "reduce, *, bool include_self=True, Tensor(a!) out) -> Tensor(a!)",
             AtenTensorHandle out, AtenTensorHandle self, int64_t dim, AtenTensorHandle index,
             AtenTensorHandle src, const char* reduce, int32_t include_self) {
  return CallDeviceOp("scatter_reduce", cpu::ScatterReduceOut, Returns(), Out{out}, self, dim,
                      index, src, reduce, include_self != 0);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_scatter_reduce_out, AtenTensorHandle out,
                   AtenTensorHandle self, int64_t dim, AtenTensorHandle index, AtenTensorHandle src,
                   const char* reduce, int32_t include_self) {
  return aoti_torch_cpu_scatter_reduce_two_out(out, self, dim, index, src, reduce, include_self);
}

AOTI_SHIM_OP(aoti_torch_cpu_masked_scatter,
             "aten::masked_scatter(Tensor self, Tensor mask, Tensor source) -> Tensor",
             AtenTensorHandle self, AtenTensorHandle mask, AtenTensorHandle source,
             AtenTensorHandle* ret0) {
  return CallOp("masked_scatter", cpu::MaskedScatter, Returns(ret0), self, mask, source);
}

AOTI_SHIM_OP(aoti_torch_cpu_masked_select,
             "aten::masked_select(Tensor self, Tensor mask) -> Tensor", AtenTensorHandle self,
             AtenTensorHandle mask, AtenTensorHandle* ret0) {
  return CallDeviceOp("masked_select", cpu::MaskedSelect, Returns(ret0), self, mask);
}

AOTI_SHIM_OP(aoti_torch_cpu_nonzero, "aten::nonzero(Tensor self) -> Tensor", AtenTensorHandle self,
             AtenTensorHandle* ret0) {
  return CallDeviceOp("nonzero", cpu::Nonzero, Returns(ret0), self);
}

AOTI_SHIM_OP(aoti_torch_cpu_nonzero_static,
             "aten::nonzero_static(Tensor self, *, SymInt size, int fill_value=-1) -> Tensor",
             AtenTensorHandle self, int64_t size, int64_t fill_value, AtenTensorHandle* ret0) {
  return CallOp("nonzero_static", cpu::NonzeroStatic, Returns(ret0), self, size, fill_value);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_repeat_interleave_Tensor,
    "aten::repeat_interleave.Tensor(Tensor repeats, *, SymInt? output_size=None) -> Tensor",
    AtenTensorHandle repeats, int64_t* output_size, AtenTensorHandle* ret0) {
  return CallDeviceOp("repeat_interleave", cpu::RepeatInterleave, Returns(ret0), repeats,
                      output_size);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_masked_scatter_backward,
    "aten::masked_scatter_backward(Tensor grad_output, Tensor mask, SymInt[] sizes) -> Tensor",
    AtenTensorHandle grad_output, AtenTensorHandle mask, const int64_t* sizes, int64_t sizes_len,
    AtenTensorHandle* ret0) {
  return CallOp("masked_scatter_backward", cpu::MaskedScatterBackward, Returns(ret0), grad_output,
                mask, IntList{sizes, sizes_len});
}

// These are the same code on a GPU; see cpu/index/selection.h.

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_index_Tensor, AtenTensorHandle self,
                   const AtenTensorHandle** indices, int64_t indices_len, AtenTensorHandle* ret0) {
  return aoti_torch_cpu_index_Tensor(self, indices, indices_len, ret0);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_index_put, AtenTensorHandle self,
                   const AtenTensorHandle** indices, int64_t indices_len, AtenTensorHandle values,
                   int32_t accumulate, AtenTensorHandle* ret0) {
  return aoti_torch_cpu_index_put(self, indices, indices_len, values, accumulate, ret0);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_index_reduce, AtenTensorHandle self, int64_t dim,
                   AtenTensorHandle index, AtenTensorHandle source, const char* reduce,
                   int32_t include_self, AtenTensorHandle* ret0) {
  return aoti_torch_cpu_index_reduce(self, dim, index, source, reduce, include_self, ret0);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_masked_select, AtenTensorHandle self,
                   AtenTensorHandle mask, AtenTensorHandle* ret0) {
  return aoti_torch_cpu_masked_select(self, mask, ret0);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_nonzero, AtenTensorHandle self,
                   AtenTensorHandle* ret0) {
  return aoti_torch_cpu_nonzero(self, ret0);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_repeat_interleave_Tensor,
                   AtenTensorHandle repeats, int64_t* output_size, AtenTensorHandle* ret0) {
  return aoti_torch_cpu_repeat_interleave_Tensor(repeats, output_size, ret0);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_scatter_src_out, AtenTensorHandle out,
                   AtenTensorHandle self, int64_t dim, AtenTensorHandle index,
                   AtenTensorHandle src) {
  return aoti_torch_cpu_scatter_src_out(out, self, dim, index, src);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_scatter_value_out, AtenTensorHandle out,
                   AtenTensorHandle self, int64_t dim, AtenTensorHandle index, double value) {
  return aoti_torch_cpu_scatter_value_out(out, self, dim, index, value);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_scatter_reduce_two_out, AtenTensorHandle out,
                   AtenTensorHandle self, int64_t dim, AtenTensorHandle index, AtenTensorHandle src,
                   const char* reduce, int32_t include_self) {
  return aoti_torch_cpu_scatter_reduce_two_out(out, self, dim, index, src, reduce, include_self);
}

}  // namespace aoti::shim
