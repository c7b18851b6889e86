#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/sample/grid_sample.h"
#include "aoti_shim/cpu/sample/interpolate.h"
#include "aoti_shim/cpu/shape/pad.h"
#include "aoti_shim/exports/operators/operand_arguments.h"

namespace aoti::shim {

AOTI_SHIM_OP(aoti_torch_cpu_grid_sampler_3d,
             "aten::grid_sampler_3d(Tensor input, Tensor grid, int interpolation_mode, int "
             "padding_mode, bool align_corners) -> Tensor",
             AtenTensorHandle input, AtenTensorHandle grid, int64_t interpolation_mode,
             int64_t padding_mode, int32_t align_corners, AtenTensorHandle* ret0) {
  return CallOp("grid_sampler_3d", cpu::GridSample, Returns(ret0), 3, input, grid,
                interpolation_mode, padding_mode, align_corners != 0);
}

AOTI_SHIM_OP(aoti_torch_cpu_grid_sampler_2d_backward,
             "aten::grid_sampler_2d_backward(Tensor grad_output, Tensor input, Tensor grid, int "
             "interpolation_mode, int padding_mode, bool align_corners, bool[2] output_mask) -> "
             "(Tensor, Tensor)",
             AtenTensorHandle grad_output, AtenTensorHandle input, AtenTensorHandle grid,
             int64_t interpolation_mode, int64_t padding_mode, int32_t align_corners,
             const int32_t* output_mask, int64_t output_mask_len, AtenTensorHandle* ret0,
             AtenTensorHandle* ret1) {
  return CallOp("grid_sampler_2d_backward", cpu::GridSampleBackward, Returns(ret0, ret1), 2,
                grad_output, input, grid, interpolation_mode, padding_mode, align_corners != 0,
                FlagList<2>{output_mask, output_mask_len});
}

AOTI_SHIM_OP(aoti_torch_cpu_grid_sampler_3d_backward,
             "aten::grid_sampler_3d_backward(Tensor grad_output, Tensor input, Tensor grid, int "
             "interpolation_mode, int padding_mode, bool align_corners, bool[2] output_mask) -> "
             "(Tensor, Tensor)",
             AtenTensorHandle grad_output, AtenTensorHandle input, AtenTensorHandle grid,
             int64_t interpolation_mode, int64_t padding_mode, int32_t align_corners,
             const int32_t* output_mask, int64_t output_mask_len, AtenTensorHandle* ret0,
             AtenTensorHandle* ret1) {
  return CallOp("grid_sampler_3d_backward", cpu::GridSampleBackward, Returns(ret0, ret1), 3,
                grad_output, input, grid, interpolation_mode, padding_mode, align_corners != 0,
                FlagList<2>{output_mask, output_mask_len});
}

AOTI_SHIM_OP(aoti_torch_cpu_upsample_linear1d_backward,
             "aten::upsample_linear1d_backward(Tensor grad_output, SymInt[1] output_size, "
             "SymInt[3] input_size, bool align_corners, float? scales=None) -> Tensor",
             AtenTensorHandle grad_output, const int64_t* output_size, int64_t output_size_len,
             const int64_t* input_size, int64_t input_size_len, int32_t align_corners,
             double* scales, AtenTensorHandle* ret0) {
  return CallOp("upsample_linear1d_backward",
                cpu::UpsampleBackward<cpu::ResizeFilter::kLinear, cpu::Scale>, Returns(ret0),
                grad_output, IntList{output_size, output_size_len},
                IntList{input_size, input_size_len}, align_corners != 0, scales);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_upsample_bicubic2d_backward,
    "aten::upsample_bicubic2d_backward(Tensor grad_output, SymInt[2] output_size, SymInt[4] "
    "input_size, bool align_corners, float? scales_h=None, float? scales_w=None) -> Tensor",
    AtenTensorHandle grad_output, const int64_t* output_size, int64_t output_size_len,
    const int64_t* input_size, int64_t input_size_len, int32_t align_corners, double* scales_h,
    double* scales_w, AtenTensorHandle* ret0) {
  return CallOp("upsample_bicubic2d_backward",
                cpu::UpsampleBackward<cpu::ResizeFilter::kCubic, cpu::Scale, cpu::Scale>,
                Returns(ret0), grad_output, IntList{output_size, output_size_len},
                IntList{input_size, input_size_len}, align_corners != 0, scales_h, scales_w);
}

AOTI_SHIM_OP(aoti_torch_cpu_upsample_trilinear3d_backward,
             "aten::upsample_trilinear3d_backward(Tensor grad_output, SymInt[3] output_size, "
             "SymInt[5] input_size, bool align_corners, float? scales_d=None, float? "
             "scales_h=None, float? scales_w=None) -> Tensor",
             AtenTensorHandle grad_output, const int64_t* output_size, int64_t output_size_len,
             const int64_t* input_size, int64_t input_size_len, int32_t align_corners,
             double* scales_d, double* scales_h, double* scales_w, AtenTensorHandle* ret0) {
  return CallOp(
      "upsample_trilinear3d_backward",
      cpu::UpsampleBackward<cpu::ResizeFilter::kLinear, cpu::Scale, cpu::Scale, cpu::Scale>,
      Returns(ret0), grad_output, IntList{output_size, output_size_len},
      IntList{input_size, input_size_len}, align_corners != 0, scales_d, scales_h, scales_w);
}

AOTI_SHIM_OP(aoti_torch_cpu_replication_pad1d_backward,
             "aten::replication_pad1d_backward(Tensor grad_output, Tensor self, SymInt[2] padding) "
             "-> Tensor",
             AtenTensorHandle grad_output, AtenTensorHandle self, const int64_t* padding,
             int64_t padding_len, AtenTensorHandle* ret0) {
  return CallOp("replication_pad1d_backward", cpu::ReplicationPadBackward, Returns(ret0),
                grad_output, self, IntList{padding, padding_len});
}

AOTI_SHIM_OP(aoti_torch_cpu_replication_pad2d_backward,
             "aten::replication_pad2d_backward(Tensor grad_output, Tensor self, SymInt[4] padding) "
             "-> Tensor",
             AtenTensorHandle grad_output, AtenTensorHandle self, const int64_t* padding,
             int64_t padding_len, AtenTensorHandle* ret0) {
  return CallOp("replication_pad2d_backward", cpu::ReplicationPadBackward, Returns(ret0),
                grad_output, self, IntList{padding, padding_len});
}

}  // namespace aoti::shim
