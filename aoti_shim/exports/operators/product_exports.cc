#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/product/products.h"
#include "aoti_shim/cpu/product/trilinear.h"

namespace aoti::shim {

AOTI_SHIM_OP(aoti_torch_cpu_addbmm,
             "aten::addbmm(Tensor self, Tensor batch1, Tensor batch2, *, Scalar beta=1, Scalar "
             "alpha=1) -> Tensor",
             AtenTensorHandle self, AtenTensorHandle batch1, AtenTensorHandle batch2, double beta,
             double alpha, AtenTensorHandle* ret0) {
  return CallOp("addbmm", cpu::Addbmm, Returns(ret0), self, batch1, batch2, beta, alpha);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_addmv,
    "aten::addmv(Tensor self, Tensor mat, Tensor vec, *, Scalar beta=1, Scalar alpha=1) -> Tensor",
    AtenTensorHandle self, AtenTensorHandle mat, AtenTensorHandle vec, double beta, double alpha,
    AtenTensorHandle* ret0) {
  return CallOp("addmv", cpu::Addmv, Returns(ret0), self, mat, vec, beta, alpha);
}

AOTI_SHIM_OP(aoti_torch_cpu__addmm_activation,
             "aten::_addmm_activation(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, "
             "Scalar alpha=1, bool use_gelu=False) -> Tensor",
             AtenTensorHandle self, AtenTensorHandle mat1, AtenTensorHandle mat2, double beta,
             double alpha, int32_t use_gelu, AtenTensorHandle* ret0) {
  return CallOp("_addmm_activation", cpu::AddmmActivation, Returns(ret0), self, mat1, mat2, beta,
                alpha, use_gelu != 0);
}

AOTI_SHIM_OP(aoti_torch_cpu__trilinear,
             "aten::_trilinear(Tensor i1, Tensor i2, Tensor i3, int[] expand1, int[] expand2, "
             "int[] expand3, int[] sumdim, int unroll_dim=1) -> Tensor",
             AtenTensorHandle i1, AtenTensorHandle i2, AtenTensorHandle i3, const int64_t* expand1,
             int64_t expand1_len, const int64_t* expand2, int64_t expand2_len,
             const int64_t* expand3, int64_t expand3_len, const int64_t* sumdim, int64_t sumdim_len,
             int64_t unroll_dim, AtenTensorHandle* ret0) {
  return CallOp("_trilinear", cpu::Trilinear, Returns(ret0), i1, i2, i3,
                IntList{expand1, expand1_len}, IntList{expand2, expand2_len},
                IntList{expand3, expand3_len}, IntList{sumdim, sumdim_len}, unroll_dim);
}

}  // namespace aoti::shim
