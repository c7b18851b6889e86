// The operators of c_shim_cuda.h, but for attention.

#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/factory/factory.h"
#include "aoti_shim/cpu/random/random.h"
#include "aoti_shim/cpu/shape/cat.h"
#include "aoti_shim/cuda/convolution.h"
#include "aoti_shim/cuda/matmul.h"
#include "aoti_shim/cuda/rows.h"
#include "aoti_shim/exports/operators/operand_arguments.h"

namespace aoti::shim {

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_mm_out, AtenTensorHandle out,
                   AtenTensorHandle self, AtenTensorHandle mat2) {
  return CallDeviceOp("mm", cuda::MmOut, Returns(), Out{out}, self, mat2);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_addmm_out, AtenTensorHandle out,
                   AtenTensorHandle self, AtenTensorHandle mat1, AtenTensorHandle mat2, double beta,
                   double alpha) {
  return CallDeviceOp("addmm", cuda::AddmmOut, Returns(), Out{out}, self, mat1, mat2, beta, alpha);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_bmm_out, AtenTensorHandle out,
                   AtenTensorHandle self, AtenTensorHandle mat2) {
  return CallDeviceOp("bmm", cuda::BmmOut, Returns(), Out{out}, self, mat2);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_baddbmm_out, AtenTensorHandle out,
                   AtenTensorHandle self, AtenTensorHandle batch1, AtenTensorHandle batch2,
                   double beta, double alpha) {
  return CallDeviceOp("baddbmm", cuda::BaddbmmOut, Returns(), Out{out}, self, batch1, batch2, beta,
                      alpha);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_convolution, AtenTensorHandle input,
                   AtenTensorHandle weight, AtenTensorHandle* bias, const int64_t* stride,
                   int64_t stride_size, const int64_t* padding, int64_t padding_size,
                   const int64_t* dilation, int64_t dilation_size, int32_t transposed,
                   const int64_t* output_padding, int64_t output_padding_size, int64_t groups,
                   AtenTensorHandle* out) {
  return CallDeviceOp("convolution", cuda::Convolution, Returns(out), input, weight, bias,
                      IntList{stride, stride_size}, IntList{padding, padding_size},
                      IntList{dilation, dilation_size}, transposed != 0,
                      IntList{output_padding, output_padding_size}, groups);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_sort, AtenTensorHandle self, int64_t dim,
                   int32_t descending, AtenTensorHandle* values, AtenTensorHandle* indices) {
  return CallDeviceOp("sort", cuda::Sort, Returns(values, indices), self, dim, descending != 0);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_sort_stable, AtenTensorHandle self,
                   int32_t* /*stable*/, int64_t dim, int32_t descending, AtenTensorHandle* values,
                   AtenTensorHandle* indices) {
  return aoti_torch_cuda_sort(self, dim, descending, values, indices);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_topk, AtenTensorHandle self, int64_t k,
                   int64_t dim, int32_t largest, int32_t /*sorted*/, AtenTensorHandle* values,
                   AtenTensorHandle* indices) {
  return CallDeviceOp("topk", cuda::TopK, Returns(values, indices), self, k, dim, largest != 0);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_cumsum, AtenTensorHandle self, int64_t dim,
                   int32_t* dtype, AtenTensorHandle* out) {
  return CallDeviceOp("cumsum", cuda::Cumsum, Returns(out), self, dim, OptionalDTypeCode{dtype});
}

// A model draws the seeds of its own kernels with this, a few at a time.
AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_randint_low_out, AtenTensorHandle out,
                   int64_t low, int64_t high, const int64_t* size, int64_t size_len) {
  const auto op = [](const Tensor& result, int64_t from, int64_t to, IntSpan sizes) {
    cpu::Require(result.sizes() == sizes, "expected an output of sizes ", sizes, ", got ", result);
    Copy(result, cpu::FillRandomIntegers(Tensor::Empty(result.dtype(), sizes), from, to));
  };
  return CallDeviceOp("randint", op, Returns(), Out{out}, low, high, IntList{size, size_len});
}

// The rest only copy elements or view them, which is the same code on any device.

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_cat, const AtenTensorHandle* tensors,
                   int64_t tensors_len, int64_t dim, AtenTensorHandle* out) {
  return CallDeviceOp("cat", cpu::Cat, Returns(out), Operands{tensors, tensors_len}, dim);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_fill__Scalar, AtenTensorHandle self,
                   double value) {
  return CallDeviceOp("fill_", cpu::FillInPlace, Returns(), Out{self}, value);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_narrow, AtenTensorHandle self, int64_t dim,
                   int64_t start, int64_t length, AtenTensorHandle* out) {
  return CallDeviceOp("narrow", Narrow, Returns(out), self, dim, start, length);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_permute, AtenTensorHandle self,
                   const int64_t* dims, int64_t dims_size, AtenTensorHandle* out) {
  return CallDeviceOp("permute", Permute, Returns(out), self, IntList{dims, dims_size});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_reshape, AtenTensorHandle self,
                   const int64_t* shape, int64_t shape_size, AtenTensorHandle* out) {
  return CallDeviceOp("reshape", Reshape, Returns(out), self, IntList{shape, shape_size});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_slice_Tensor, AtenTensorHandle self, int64_t dim,
                   int64_t* start, int64_t* end, int64_t step, AtenTensorHandle* out) {
  return CallDeviceOp("slice", Slice, Returns(out), self, dim, start, end, step);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_squeeze_dim, AtenTensorHandle self, int64_t dim,
                   AtenTensorHandle* out) {
  return CallDeviceOp("squeeze", Squeeze, Returns(out), self, dim);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_view_dtype, AtenTensorHandle self, int32_t dtype,
                   AtenTensorHandle* out) {
  return CallDeviceOp("view.dtype", ViewAsDType, Returns(out), self, DTypeCode{dtype});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_view_as_real, AtenTensorHandle self,
                   AtenTensorHandle* out) {
  return CallDeviceOp("view_as_real", ViewAsReal, Returns(out), self);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_view_as_complex, AtenTensorHandle self,
                   AtenTensorHandle* out) {
  return CallDeviceOp("view_as_complex", ViewAsComplex, Returns(out), self);
}

}  // namespace aoti::shim
