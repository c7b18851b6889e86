// Padding, pooling along one axis, and moves between channels and pixels.
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/pool/pool.h"
#include "aoti_shim/cpu/reduce/reduce.h"
#include "aoti_shim/cpu/shape/pad.h"
#include "aoti_shim/cpu/shape/pixels.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

namespace cpu = shim::cpu;
using shim::Tensor;

using shim::IntSpan;

Tensor Reflect(const Tensor& self, IntSpan pad) {
  return cpu::Pad(self, pad, "reflect", std::nullopt);
}
Tensor Replicate(const Tensor& self, IntSpan pad) {
  return cpu::Pad(self, pad, "replicate", std::nullopt);
}

// An argument for one axis, as that for an image with one row.
shim::Dims WithHeight(int64_t height, IntSpan width) {
  cpu::Require(width.size() == 1, "expected one number, got ", width);
  return {height, width[0]};
}

Tensor AvgPool1d(const Tensor& self, IntSpan kernel_size, IntSpan stride, IntSpan padding,
                 bool ceil_mode, bool count_include_pad) {
  return Squeeze(cpu::AvgPool(2, Unsqueeze(self, -2), WithHeight(1, kernel_size),
                              WithHeight(1, stride.empty() ? kernel_size : stride),
                              WithHeight(0, padding), ceil_mode, count_include_pad, std::nullopt),
                 -2);
}

Tensor AdaptiveAvgPool1d(const Tensor& self, IntSpan output_size) {
  if (output_size == IntSpan{1} && (self.rank() == 2 || self.rank() == 3))
    return cpu::Mean(self, IntSpan{-1}, true, std::nullopt);
  return Squeeze(cpu::AdaptiveAvgPool(2, Unsqueeze(self, -2), WithHeight(1, output_size)), -2);
}

AOTI_ATEN_OPS(ops) {
  ops.Def("aten::adaptive_avg_pool1d", AdaptiveAvgPool1d,
          "(Tensor self, int[1] output_size) -> Tensor");
  ops.Def("aten::avg_pool1d", AvgPool1d,
          "(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0], bool "
          "ceil_mode=False, bool count_include_pad=True) -> Tensor");
  ops.Def("aten::col2im", cpu::ColumnsToImage,
          "(Tensor self, SymInt[2] output_size, int[2] kernel_size, int[2] dilation, int[2] "
          "padding, int[2] stride) -> Tensor");
  ops.Def("aten::constant_pad_nd", cpu::ConstantPad,
          "(Tensor self, SymInt[] pad, Scalar value=0) -> Tensor");
  ops.Def("aten::pixel_shuffle", cpu::PixelShuffle, "(Tensor self, int upscale_factor) -> Tensor");
  ops.Def("aten::pixel_unshuffle", cpu::PixelUnshuffle,
          "(Tensor self, int downscale_factor) -> Tensor");
  ops.Def("aten::reflection_pad1d", Reflect, "(Tensor self, SymInt[2] padding) -> Tensor");
  ops.Def("aten::replication_pad1d", Replicate, "(Tensor self, SymInt[2] padding) -> Tensor");
  ops.Def("aten::reflection_pad2d", Reflect, "(Tensor self, SymInt[4] padding) -> Tensor");
  ops.Def("aten::replication_pad2d", Replicate, "(Tensor self, SymInt[4] padding) -> Tensor");
  ops.Def("aten::reflection_pad3d", Reflect, "(Tensor self, SymInt[6] padding) -> Tensor");
  ops.Def("aten::replication_pad3d", Replicate, "(Tensor self, SymInt[6] padding) -> Tensor");
  ops.Def("aten::replication_pad3d_backward", cpu::ReplicationPadBackward,
          "(Tensor grad_output, Tensor self, SymInt[6] padding) -> Tensor");
}

}  // namespace
}  // namespace aoti::proxy
