#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/sample/grid_sample.h"

namespace aoti::shim {

AOTI_SHIM_OP(aoti_torch_cpu_grid_sampler_3d,
             "aten::grid_sampler_3d(Tensor input, Tensor grid, int interpolation_mode, int "
             "padding_mode, bool align_corners) -> Tensor",
             AtenTensorHandle input, AtenTensorHandle grid, int64_t interpolation_mode,
             int64_t padding_mode, int32_t align_corners, AtenTensorHandle* ret0) {
  return CallOp("grid_sampler_3d", cpu::GridSampler3d, Returns(ret0), input, grid,
                interpolation_mode, padding_mode, align_corners != 0);
}

}  // namespace aoti::shim
