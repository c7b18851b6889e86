#include "aoti_shim/cpu/norm/softmax.h"
#include "aoti_shim/cpu/pointwise/activation.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

namespace cpu = shim::cpu;

AOTI_ATEN_OPS(ops) {
  ops.Def("aten::_log_softmax", cpu::LogSoftmax,
          "(Tensor self, int dim, bool half_to_float) -> Tensor");
  ops.Def("aten::_safe_softmax", cpu::SafeSoftmax,
          "(Tensor self, int dim, ScalarType? dtype=None) -> Tensor");
  ops.Def("aten::_softmax", cpu::Softmax, "(Tensor self, int dim, bool half_to_float) -> Tensor");
  ops.Def("aten::celu", cpu::Celu, "(Tensor self, Scalar alpha=1.) -> Tensor");
  ops.Def("aten::elu", cpu::Elu,
          "(Tensor self, Scalar alpha=1, Scalar scale=1, Scalar input_scale=1) -> Tensor");
  ops.Def("aten::gelu", cpu::Gelu, "(Tensor self, *, str approximate=\"none\") -> Tensor");
  ops.Def("aten::glu", cpu::Glu, "(Tensor self, int dim=-1) -> Tensor");
  ops.Def("aten::hardshrink_backward", cpu::HardshrinkBackward,
          "(Tensor grad_out, Tensor self, Scalar lambd) -> Tensor");
  ops.Def("aten::hardsigmoid", cpu::Hardsigmoid, "(Tensor self) -> Tensor");
  ops.Def("aten::hardswish", cpu::Hardswish, "(Tensor self) -> Tensor");
  ops.Def("aten::hardtanh", cpu::Hardtanh,
          "(Tensor self, Scalar min_val=-1, Scalar max_val=1) -> Tensor");
  ops.Def("aten::leaky_relu", cpu::LeakyRelu,
          "(Tensor self, Scalar negative_slope=0.01) -> Tensor");
  ops.Def("aten::mish", cpu::Mish, "(Tensor self) -> Tensor");
  ops.Def("aten::relu", cpu::Relu, "(Tensor self) -> Tensor");
  ops.Def("aten::sigmoid", cpu::Sigmoid, "(Tensor self) -> Tensor");
  ops.Def("aten::silu", cpu::Silu, "(Tensor self) -> Tensor");
  ops.Def("aten::softplus", cpu::Softplus,
          "(Tensor self, Scalar beta=1, Scalar threshold=20) -> Tensor");
  ops.Def("aten::softshrink", cpu::Softshrink, "(Tensor self, Scalar lambd=0.5) -> Tensor");
  ops.Def("aten::threshold", cpu::Threshold,
          "(Tensor self, Scalar threshold, Scalar value) -> Tensor");
  ops.Def("aten::_prelu_kernel", cpu::Prelu, "(Tensor self, Tensor weight) -> Tensor");
  ops.Def("aten::log_sigmoid_forward", cpu::LogSigmoid,
          "(Tensor self) -> (Tensor output, Tensor buffer)");
}

}  // namespace
}  // namespace aoti::proxy
