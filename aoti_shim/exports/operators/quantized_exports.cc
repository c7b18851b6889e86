#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/adapter/post_op_arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/quantized/dynamic_int4.h"
#include "aoti_shim/cpu/quantized/int4.h"
#include "aoti_shim/cpu/quantized/int8.h"
#include "aoti_shim/cpu/quantized/layers.h"
#include "aoti_shim/cpu/quantized/scaled_mm.h"

namespace aoti::shim {
namespace {

struct OperandHandles {
  AtenTensorHandle input;
  AtenTensorHandle input_scale;
  AtenTensorHandle input_zero_point;
  AtenTensorHandle weight;
  AtenTensorHandle weight_scales;
  AtenTensorHandle weight_zero_points;
  const AtenTensorHandle* bias;
};

cpu::QuantizedOperands Decode(const OperandHandles& handles) {
  return {
      Unwrap(handles.input),
      {Item<double>(Unwrap(handles.input_scale)), Item<int64_t>(Unwrap(handles.input_zero_point))},
      Unwrap(handles.weight),
      Unwrap(handles.weight_scales),
      Unwrap(handles.weight_zero_points),
      shim::Decode(handles.bias)};
}

void Describe(ValueList& values, const OperandHandles& handles) {
  for (AtenTensorHandle handle :
       {handles.input, handles.input_scale, handles.input_zero_point, handles.weight,
        handles.weight_scales, handles.weight_zero_points}) {
    values.Add(Unwrap(handle));
  }
  values.Add(shim::Decode(handles.bias));
}

void Describe(ValueList& values, const cpu::Quantization& quantization) {
  values.Add(quantization.scale);
  values.Add(quantization.zero_point);
}

struct ResidualCode {
  const char* name = "none";
  const AtenTensorHandle* tensor = nullptr;
  cpu::Quantization quantization;
  double alpha = 1;
};

cpu::Residual Decode(const ResidualCode& code) {
  return {shim::Decode(code.name), shim::Decode(code.tensor), code.quantization, code.alpha};
}

void Describe(ValueList& values, const ResidualCode& code) {
  if (code.tensor == nullptr) return;
  values.Add(shim::Decode(code.name));
  values.Add(shim::Decode(code.tensor));
  Describe(values, code.quantization);
  values.Add(code.alpha);
}

struct OutputCode {
  ActivationCode activation;
  cpu::Quantization quantization;
  const int32_t* dtype;
};

cpu::QuantizedOutput Decode(const OutputCode& code) {
  return {shim::Decode(code.activation), code.quantization,
          shim::Decode(OptionalDTypeCode{code.dtype})};
}

void Describe(ValueList& values, const OutputCode& code) {
  shim::Describe(values, code.activation);
  Describe(values, code.quantization);
  values.Add(shim::Decode(OptionalDTypeCode{code.dtype}));
}

}  // namespace

AOTI_SHIM_OP(aoti_torch_cpu__int_mm_out,
             "aten::_int_mm.out(Tensor self, Tensor mat2, *, Tensor(a!) out) -> Tensor(a!)",
             AtenTensorHandle out, AtenTensorHandle self, AtenTensorHandle mat2) {
  return CallOp("_int_mm", cpu::IntMmOut, Returns(), Out{out}, self, mat2);
}

AOTI_SHIM_OP(aoti_torch_cpu__weight_int8pack_mm,
             "aten::_weight_int8pack_mm(Tensor self, Tensor mat2, Tensor scales) -> Tensor",
             AtenTensorHandle self, AtenTensorHandle mat2, AtenTensorHandle scales,
             AtenTensorHandle* ret0) {
  return CallOp("_weight_int8pack_mm", cpu::WeightInt8PackMm, Returns(ret0), self, mat2, scales);
}

AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_cpu__weight_int4pack_mm_cpu_tensor,
                        AtenTensorHandle self, AtenTensorHandle mat2, AtenTensorHandle group_size,
                        AtenTensorHandle scales_and_zeros, AtenTensorHandle* ret0) {
  const auto multiply = [](const Tensor& x, const Tensor& packed, const Tensor& size,
                           const Tensor& factors) {
    return cpu::WeightInt4PackMm(x, packed, Item<int64_t>(size), factors);
  };
  return CallOp("_weight_int4pack_mm_for_cpu", multiply, Returns(ret0), self, mat2, group_size,
                scales_and_zeros);
}

AOTI_SHIM_OP(aoti_torch_cpu__dyn_quant_pack_4bit_weight,
             "aten::_dyn_quant_pack_4bit_weight(Tensor weights, Tensor scales_zeros, Tensor? bias, "
             "int block_size, int in_features, int out_features) -> Tensor",
             AtenTensorHandle weights, AtenTensorHandle scales, AtenTensorHandle* bias,
             int64_t block_size, int64_t in_features, int64_t out_features,
             AtenTensorHandle* ret0) {
  return CallOp("_dyn_quant_pack_4bit_weight", cpu::DynQuantPack4BitWeight, Returns(ret0), weights,
                scales, bias, block_size, in_features, out_features);
}

AOTI_SHIM_OP(aoti_torch_cpu__dyn_quant_matmul_4bit,
             "aten::_dyn_quant_matmul_4bit(Tensor inp, Tensor packed_weights, int block_size, int "
             "in_features, int out_features) -> Tensor",
             AtenTensorHandle input, AtenTensorHandle packed, int64_t block_size,
             int64_t in_features, int64_t out_features, AtenTensorHandle* ret0) {
  return CallOp("_dyn_quant_matmul_4bit", cpu::DynQuantMatmul4Bit, Returns(ret0), input, packed,
                block_size, in_features, out_features);
}

AOTI_SHIM_OP(
    aoti_torch_cpu__scaled_mm,
    "aten::_scaled_mm(Tensor self, Tensor mat2, Tensor scale_a, Tensor scale_b, Tensor? bias=None, "
    "Tensor? scale_result=None, ScalarType? out_dtype=None, bool use_fast_accum=False) -> Tensor",
    AtenTensorHandle self, AtenTensorHandle mat2, AtenTensorHandle scale_a,
    AtenTensorHandle scale_b, AtenTensorHandle* bias, AtenTensorHandle* scale_result,
    int32_t* out_dtype, int32_t /*use_fast_accum*/, AtenTensorHandle* ret0) {
  return CallOp("_scaled_mm", cpu::ScaledMm, Returns(ret0), self, mat2, scale_a, scale_b, bias,
                scale_result, OptionalDTypeCode{out_dtype});
}

AOTI_SHIM_OP(aoti_torch_cpu__scaled_mm_out,
             "aten::_scaled_mm.out(Tensor self, Tensor mat2, Tensor scale_a, Tensor scale_b, "
             "Tensor? bias=None, Tensor? scale_result=None, ScalarType? out_dtype=None, bool "
             "use_fast_accum=False, *, Tensor(a!) out) -> Tensor(a!)",
             AtenTensorHandle out, AtenTensorHandle self, AtenTensorHandle mat2,
             AtenTensorHandle scale_a, AtenTensorHandle scale_b, AtenTensorHandle* bias,
             AtenTensorHandle* scale_result, int32_t* out_dtype, int32_t /*use_fast_accum*/) {
  return CallOp("_scaled_mm", cpu::ScaledMmOut, Returns(), Out{out}, self, mat2, scale_a, scale_b,
                bias, scale_result, OptionalDTypeCode{out_dtype});
}

AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_cpu__qlinear_pointwise_tensor, AtenTensorHandle x,
                        AtenTensorHandle x_scale, AtenTensorHandle x_zero_point,
                        AtenTensorHandle weight, AtenTensorHandle weight_scales,
                        AtenTensorHandle weight_zero_points, AtenTensorHandle* bias,
                        double output_scale, int64_t output_zero_point, const int32_t* output_dtype,
                        const char* activation, const double** scalars, int64_t scalar_count,
                        const char* algorithm, AtenTensorHandle* ret0) {
  return CallOp(
      "qlinear_pointwise", cpu::QuantizedLinear, Returns(ret0),
      OperandHandles{x, x_scale, x_zero_point, weight, weight_scales, weight_zero_points, bias},
      ResidualCode{},
      OutputCode{{activation, scalars, scalar_count, algorithm},
                 {output_scale, output_zero_point},
                 output_dtype});
}

AOTI_SHIM_FUNCTION_THAT(kWritesAny, aoti_torch_cpu__qlinear_pointwise_binary_tensor,
                        AtenTensorHandle x, AtenTensorHandle x_scale, AtenTensorHandle x_zero_point,
                        AtenTensorHandle weight, AtenTensorHandle weight_scales,
                        AtenTensorHandle weight_zero_points, AtenTensorHandle* other,
                        AtenTensorHandle* bias, double output_scale, int64_t output_zero_point,
                        const int32_t* output_dtype, double other_scale, int64_t other_zero_point,
                        const char* binary, double alpha, const char* activation,
                        const double** scalars, int64_t scalar_count, const char* algorithm,
                        AtenTensorHandle* ret0) {
  return CallOp(
      "qlinear_pointwise", cpu::QuantizedLinear, Returns(ret0),
      OperandHandles{x, x_scale, x_zero_point, weight, weight_scales, weight_zero_points, bias},
      ResidualCode{binary, other, {other_scale, other_zero_point}, alpha},
      OutputCode{{activation, scalars, scalar_count, algorithm},
                 {output_scale, output_zero_point},
                 output_dtype});
}

#define AOTI_SHIM_QCONV(name)                                                                      \
  AOTI_SHIM_FUNCTION_THAT(                                                                         \
      kOnlyReads, name, AtenTensorHandle x, AtenTensorHandle x_scale,                              \
      AtenTensorHandle x_zero_point, AtenTensorHandle weight, AtenTensorHandle weight_scales,      \
      AtenTensorHandle weight_zero_points, AtenTensorHandle* bias, const int64_t* stride,          \
      int64_t stride_size, const int64_t* padding, int64_t padding_size, const int64_t* dilation,  \
      int64_t dilation_size, int64_t groups, double output_scale, int64_t output_zero_point,       \
      const int32_t* output_dtype, const char* activation, const double** scalars,                 \
      int64_t scalar_count, const char** algorithm, AtenTensorHandle* ret0) {                      \
    return CallOp(                                                                                 \
        "qconv_pointwise", cpu::QuantizedConvolution, Returns(ret0),                               \
        OperandHandles{x, x_scale, x_zero_point, weight, weight_scales, weight_zero_points, bias}, \
        IntList{stride, stride_size}, IntList{padding, padding_size},                              \
        IntList{dilation, dilation_size}, groups, ResidualCode{},                                  \
        OutputCode{{activation, scalars, scalar_count, TextOrNull(algorithm)},                     \
                   {output_scale, output_zero_point},                                              \
                   output_dtype});                                                                 \
  }

AOTI_SHIM_QCONV(aoti_torch_cpu__qconv_pointwise_tensor)
// The name that PyTorch 2.6 uses.
AOTI_SHIM_QCONV(aoti_torch_cpu__qconv2d_pointwise_tensor)

AOTI_SHIM_FUNCTION_THAT(kWritesAny, aoti_torch_cpu__qconv2d_pointwise_binary_tensor,
                        AtenTensorHandle x, AtenTensorHandle x_scale, AtenTensorHandle x_zero_point,
                        AtenTensorHandle weight, AtenTensorHandle weight_scales,
                        AtenTensorHandle weight_zero_points, AtenTensorHandle other,
                        AtenTensorHandle* bias, const int64_t* stride, int64_t stride_size,
                        const int64_t* padding, int64_t padding_size, const int64_t* dilation,
                        int64_t dilation_size, int64_t groups, double output_scale,
                        int64_t output_zero_point, const int32_t* output_dtype, double other_scale,
                        int64_t other_zero_point, const char* binary, double* alpha,
                        const char** activation, const double** scalars, int64_t scalar_count,
                        const char** algorithm, AtenTensorHandle* ret0) {
  return CallOp(
      "qconv2d_pointwise", cpu::QuantizedConvolution, Returns(ret0),
      OperandHandles{x, x_scale, x_zero_point, weight, weight_scales, weight_zero_points, bias},
      IntList{stride, stride_size}, IntList{padding, padding_size},
      IntList{dilation, dilation_size}, groups,
      ResidualCode{binary, &other, {other_scale, other_zero_point}, alpha != nullptr ? *alpha : 1},
      OutputCode{{TextOrNull(activation), scalars, scalar_count, TextOrNull(algorithm)},
                 {output_scale, output_zero_point},
                 output_dtype});
}

}  // namespace aoti::shim
