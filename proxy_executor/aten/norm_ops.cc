#include "aoti_shim/cpu/norm/standardize.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

namespace cpu = shim::cpu;
using shim::Tensor;

using cpu::OptionalTensor;
using Three = std::array<Tensor, 3>;

Three BatchNormWithStatistics(const Tensor& input, const OptionalTensor& weight,
                              const OptionalTensor& bias, const Tensor& mean,
                              const Tensor& variance, bool training, double momentum, double eps) {
  return cpu::BatchNorm(input, weight, bias, mean, variance, training, momentum, eps);
}

Three BatchNormWithoutStatistics(const Tensor& input, const OptionalTensor& weight,
                                 const OptionalTensor& bias, bool training, double momentum,
                                 double eps) {
  return cpu::BatchNorm(input, weight, bias, {}, {}, training, momentum, eps);
}

Three BatchNormWithoutTraining(const Tensor& input, const OptionalTensor& weight,
                               const OptionalTensor& bias, const Tensor& mean,
                               const Tensor& variance, double momentum, double eps) {
  return cpu::BatchNorm(input, weight, bias, mean, variance, false, momentum, eps);
}

std::array<bool, 3> ToFlags(List<bool> mask) {
  cpu::Require(mask.size() == 3, "expected 3 flags, got ", mask.size());
  return {mask[0], mask[1], mask[2]};
}

// An op cannot return an undefined tensor.
Three EmptyWhereUndefined(Three results) {
  for (Tensor& result : results) {
    if (!result.defined()) result = Tensor::Empty(DType::kFloat32, shim::Dims{0});
  }
  return results;
}

Three LayerNormBackward(const Tensor& grad, const Tensor& input, shim::IntSpan shape,
                        const Tensor& mean, const Tensor& rstd, const OptionalTensor& weight,
                        const OptionalTensor& bias, List<bool> mask) {
  return EmptyWhereUndefined(
      cpu::LayerNormBackward(grad, input, shape, mean, rstd, weight, bias, ToFlags(mask)));
}

Three GroupNormBackward(const Tensor& grad, const Tensor& input, const Tensor& mean,
                        const Tensor& rstd, const OptionalTensor& weight, int64_t batch,
                        int64_t channels, int64_t pixels, int64_t groups, List<bool> mask) {
  return EmptyWhereUndefined(cpu::GroupNormBackward(grad, input, mean, rstd, weight, batch,
                                                    channels, pixels, groups, ToFlags(mask)));
}

AOTI_ATEN_OPS(ops) {
  ops.Def("aten::_native_batch_norm_legit", BatchNormWithStatistics,
          "(Tensor input, Tensor? weight, Tensor? bias, Tensor(a!) running_mean, Tensor(b!) "
          "running_var, bool training, float momentum, float eps) -> (Tensor, Tensor, Tensor)");
  ops.Def("aten::_native_batch_norm_legit.no_stats", BatchNormWithoutStatistics,
          "(Tensor input, Tensor? weight, Tensor? bias, bool training, float momentum, float eps) "
          "-> (Tensor, Tensor, Tensor)");
  ops.Def("aten::_native_batch_norm_legit_no_training", BatchNormWithoutTraining,
          "(Tensor input, Tensor? weight, Tensor? bias, Tensor running_mean, Tensor running_var, "
          "float momentum, float eps) -> (Tensor, Tensor, Tensor)");
  ops.Def("aten::native_group_norm", cpu::GroupNorm,
          "(Tensor input, Tensor? weight, Tensor? bias, SymInt N, SymInt C, SymInt HxW, int group, "
          "float eps) -> (Tensor, Tensor, Tensor)");
  ops.Def("aten::native_group_norm_backward", GroupNormBackward,
          "(Tensor grad_out, Tensor input, Tensor mean, Tensor rstd, Tensor? weight, SymInt N, "
          "SymInt C, SymInt HxW, int group, bool[3] output_mask) -> (Tensor, Tensor, Tensor)");
  ops.Def("aten::native_layer_norm", cpu::LayerNorm,
          "(Tensor input, SymInt[] normalized_shape, Tensor? weight, Tensor? bias, float eps) -> "
          "(Tensor, Tensor, Tensor)");
  ops.Def("aten::native_layer_norm_backward", LayerNormBackward,
          "(Tensor grad_out, Tensor input, SymInt[] normalized_shape, Tensor mean, Tensor rstd, "
          "Tensor? weight, Tensor? bias, bool[3] output_mask) -> (Tensor, Tensor, Tensor)");
}

}  // namespace
}  // namespace aoti::proxy
