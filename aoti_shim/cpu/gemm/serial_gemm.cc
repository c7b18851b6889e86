#include "aoti_shim/cpu/gemm/serial_gemm.h"

#include "aoti_shim/cpu/gemm/methods.h"

namespace aoti::shim::cpu {

void SerialGemm(const GemmProblem<float>& problem, float* workspace) {
  if (problem.m == 0 || problem.n == 0 || problem.k == 0) {
    PlainGemm(problem);
    return;
  }
  const FloatKernels& kernels = FloatKernels::Best();
  const FloatProduct product = WithUnitColumnStride(FloatProduct::Of(problem));
  const Method method = ChooseMethod(product, kernels);
  StripQueue queue(false);
  method.Run(method.transposed ? product.Transposed() : product, kernels, workspace, queue);
}

}  // namespace aoti::shim::cpu
