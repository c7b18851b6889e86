// Pooling, embedding bags, and the products of 8-bit factors and of groups.
#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cuda/layers/embedding_bag.h"
#include "aoti_shim/cuda/layers/pool.h"
#include "aoti_shim/cuda/layers/products.h"

namespace aoti::shim {
namespace {

std::array<Tensor, 4> EmbeddingBag(const Tensor& weight, const Tensor& indices,
                                   const Tensor& offsets, int64_t mode,
                                   const Tensor& per_sample_weights, bool include_last_offset,
                                   int64_t padding_idx) {
  return cuda::EmbeddingBag(weight, indices, offsets, per_sample_weights,
                            {cpu::ToBagMode(mode), include_last_offset, padding_idx});
}

}  // namespace

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_avg_pool2d, AtenTensorHandle self,
                   const int64_t* kernel_size, int64_t kernel_size_len, const int64_t* stride,
                   int64_t stride_len, const int64_t* padding, int64_t padding_len,
                   int32_t ceil_mode, int32_t count_include_pad, int64_t* divisor_override,
                   AtenTensorHandle* ret0) {
  return CallDeviceOp("avg_pool2d", cuda::AvgPool, Returns(ret0), 2, self,
                      IntList{kernel_size, kernel_size_len}, IntList{stride, stride_len},
                      IntList{padding, padding_len}, ceil_mode != 0, count_include_pad != 0,
                      divisor_override);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda__adaptive_avg_pool2d, AtenTensorHandle self,
                   const int64_t* output_size, int64_t output_size_len, AtenTensorHandle* ret0) {
  return CallDeviceOp("_adaptive_avg_pool2d", cuda::AdaptiveAvgPool, Returns(ret0), 2, self,
                      IntList{output_size, output_size_len});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_max_pool2d_with_indices, AtenTensorHandle self,
                   const int64_t* kernel_size, int64_t kernel_size_len, const int64_t* stride,
                   int64_t stride_len, const int64_t* padding, int64_t padding_len,
                   const int64_t* dilation, int64_t dilation_len, int32_t ceil_mode,
                   AtenTensorHandle* ret0, AtenTensorHandle* ret1) {
  return CallDeviceOp("max_pool2d_with_indices", cuda::MaxPool, Returns(ret0, ret1), 2, self,
                      IntList{kernel_size, kernel_size_len}, IntList{stride, stride_len},
                      IntList{padding, padding_len}, IntList{dilation, dilation_len},
                      ceil_mode != 0);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_adaptive_max_pool2d, AtenTensorHandle self,
                   const int64_t* output_size, int64_t output_size_len, AtenTensorHandle* ret0,
                   AtenTensorHandle* ret1) {
  return CallDeviceOp("adaptive_max_pool2d", cuda::AdaptiveMaxPool, Returns(ret0, ret1), 2, self,
                      IntList{output_size, output_size_len});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_avg_pool3d, AtenTensorHandle self,
                   const int64_t* kernel_size, int64_t kernel_size_len, const int64_t* stride,
                   int64_t stride_len, const int64_t* padding, int64_t padding_len,
                   int32_t ceil_mode, int32_t count_include_pad, int64_t* divisor_override,
                   AtenTensorHandle* ret0) {
  return CallDeviceOp("avg_pool3d", cuda::AvgPool, Returns(ret0), 3, self,
                      IntList{kernel_size, kernel_size_len}, IntList{stride, stride_len},
                      IntList{padding, padding_len}, ceil_mode != 0, count_include_pad != 0,
                      divisor_override);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda__adaptive_avg_pool3d, AtenTensorHandle self,
                   const int64_t* output_size, int64_t output_size_len, AtenTensorHandle* ret0) {
  return CallDeviceOp("_adaptive_avg_pool3d", cuda::AdaptiveAvgPool, Returns(ret0), 3, self,
                      IntList{output_size, output_size_len});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_max_pool3d_with_indices, AtenTensorHandle self,
                   const int64_t* kernel_size, int64_t kernel_size_len, const int64_t* stride,
                   int64_t stride_len, const int64_t* padding, int64_t padding_len,
                   const int64_t* dilation, int64_t dilation_len, int32_t ceil_mode,
                   AtenTensorHandle* ret0, AtenTensorHandle* ret1) {
  return CallDeviceOp("max_pool3d_with_indices", cuda::MaxPool, Returns(ret0, ret1), 3, self,
                      IntList{kernel_size, kernel_size_len}, IntList{stride, stride_len},
                      IntList{padding, padding_len}, IntList{dilation, dilation_len},
                      ceil_mode != 0);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda_adaptive_max_pool3d, AtenTensorHandle self,
                   const int64_t* output_size, int64_t output_size_len, AtenTensorHandle* ret0,
                   AtenTensorHandle* ret1) {
  return CallDeviceOp("adaptive_max_pool3d", cuda::AdaptiveMaxPool, Returns(ret0, ret1), 3, self,
                      IntList{output_size, output_size_len});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda__embedding_bag, AtenTensorHandle weight,
                   AtenTensorHandle indices, AtenTensorHandle offsets,
                   int32_t /*scale_grad_by_freq*/, int64_t mode, int32_t /*sparse*/,
                   AtenTensorHandle* per_sample_weights, int32_t include_last_offset,
                   int64_t padding_idx, AtenTensorHandle* ret0, AtenTensorHandle* ret1,
                   AtenTensorHandle* ret2, AtenTensorHandle* ret3) {
  return CallDeviceOp("_embedding_bag", EmbeddingBag, Returns(ret0, ret1, ret2, ret3), weight,
                      indices, offsets, mode, per_sample_weights, include_last_offset != 0,
                      padding_idx);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda__embedding_bag_forward_only,
                   AtenTensorHandle weight, AtenTensorHandle indices, AtenTensorHandle offsets,
                   int32_t /*scale_grad_by_freq*/, int64_t mode, int32_t /*sparse*/,
                   AtenTensorHandle* per_sample_weights, int32_t include_last_offset,
                   int64_t padding_idx, AtenTensorHandle* ret0, AtenTensorHandle* ret1,
                   AtenTensorHandle* ret2, AtenTensorHandle* ret3) {
  return CallDeviceOp("_embedding_bag_forward_only", EmbeddingBag, Returns(ret0, ret1, ret2, ret3),
                      weight, indices, offsets, mode, per_sample_weights, include_last_offset != 0,
                      padding_idx);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda__int_mm_out, AtenTensorHandle out,
                   AtenTensorHandle self, AtenTensorHandle mat2) {
  return CallDeviceOp("_int_mm", cuda::IntMmOut, Returns(), Out{out}, self, mat2);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda__scaled_mm, AtenTensorHandle self,
                   AtenTensorHandle mat2, AtenTensorHandle scale_a, AtenTensorHandle scale_b,
                   AtenTensorHandle* bias, AtenTensorHandle* scale_result, int32_t* out_dtype,
                   int32_t /*use_fast_accum*/, AtenTensorHandle* ret0) {
  return CallDeviceOp("_scaled_mm", cuda::ScaledMm, Returns(ret0), self, mat2, scale_a, scale_b,
                      bias, scale_result, OptionalDTypeCode{out_dtype});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda__scaled_mm_out, AtenTensorHandle out,
                   AtenTensorHandle self, AtenTensorHandle mat2, AtenTensorHandle scale_a,
                   AtenTensorHandle scale_b, AtenTensorHandle* bias, AtenTensorHandle* scale_result,
                   int32_t* out_dtype, int32_t /*use_fast_accum*/) {
  return CallDeviceOp("_scaled_mm", cuda::ScaledMmOut, Returns(), Out{out}, self, mat2, scale_a,
                      scale_b, bias, scale_result, OptionalDTypeCode{out_dtype});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda__grouped_mm, AtenTensorHandle self,
                   AtenTensorHandle mat2, AtenTensorHandle* offs, AtenTensorHandle* bias,
                   int32_t* out_dtype, AtenTensorHandle* ret0) {
  return CallDeviceOp("_grouped_mm", cuda::GroupedMm, Returns(ret0), self, mat2, offs, bias,
                      OptionalDTypeCode{out_dtype});
}

}  // namespace aoti::shim
