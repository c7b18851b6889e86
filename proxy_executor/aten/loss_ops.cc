#include "aoti_shim/cpu/loss/linear_cross_entropy.h"
#include "aoti_shim/cpu/loss/margin.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

namespace cpu = shim::cpu;
using shim::Tensor;

using OptionalTensor = std::optional<Tensor>;

// It always computes in float32 or better, which meets every policy of accumulation.
std::array<Tensor, 4> ReducedLoss(const Tensor& input, const Tensor& weight, const Tensor& target,
                                  const OptionalTensor& bias, const OptionalTensor& class_weights,
                                  std::string_view reduction, int64_t ignore_index,
                                  double label_smoothing, int64_t chunk,
                                  std::string_view /*policy*/, DType /*accumulator*/,
                                  bool /*allow_retain_graph*/, bool of_input, bool of_weight,
                                  bool of_bias) {
  cpu::Require(label_smoothing == 0 && reduction != "none",
               "it takes no label smoothing, and must reduce");
  return cpu::LinearCrossEntropy{input, weight, target, bias, class_weights, ignore_index, chunk}
      .Compute(reduction, {of_input, of_weight, of_bias});
}

Tensor LossOfEachRow(const Tensor& input, const Tensor& weight, const Tensor& target,
                     const OptionalTensor& bias, const OptionalTensor& class_weights,
                     int64_t ignore_index, int64_t chunk, std::string_view /*policy*/,
                     DType /*accumulator*/) {
  return cpu::LinearCrossEntropy{input, weight, target, bias, class_weights, ignore_index, chunk}
      .Compute("none", {})[0];
}

AOTI_ATEN_OPS(ops) {
  ops.Def("aten::multi_margin_loss_backward", cpu::MultiMarginLossBackward,
          "(Tensor grad_output, Tensor self, Tensor target, Scalar p, Scalar margin, Tensor? "
          "weight=None, int reduction=1) -> Tensor");
  ops.Def("aten::multilabel_margin_loss_backward", cpu::MultilabelMarginLossBackward,
          "(Tensor grad_output, Tensor self, Tensor target, int reduction, Tensor is_target) -> "
          "Tensor");
  ops.Def("torch_nn::_linear_cross_entropy_batch_chunked", ReducedLoss,
          "(Tensor input, Tensor linear_weight, Tensor target, Tensor? linear_bias, Tensor? "
          "weight, str reduction, SymInt ignore_index, float label_smoothing, SymInt "
          "batch_chunk_size, str acc_policy, ScalarType acc_dtype, bool allow_retain_graph, bool "
          "compute_input_grad, bool compute_linear_weight_grad, bool compute_linear_bias_grad) -> "
          "(Tensor, Tensor, Tensor, Tensor)");
  ops.Def("torch_nn::_linear_cross_entropy_batch_chunked_no_reduction", LossOfEachRow,
          "(Tensor input, Tensor linear_weight, Tensor target, Tensor? linear_bias, Tensor? "
          "weight, SymInt ignore_index, SymInt batch_chunk_size, str acc_policy, ScalarType "
          "acc_dtype) -> Tensor");
}

}  // namespace
}  // namespace aoti::proxy
