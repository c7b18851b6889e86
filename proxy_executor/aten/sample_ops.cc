#include "aoti_shim/cpu/sample/grid_sample.h"
#include "aoti_shim/cpu/sample/interpolate.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

namespace cpu = shim::cpu;
using shim::Tensor;

using cpu::ResizeFilter;
using cpu::Scale;
using shim::IntSpan;
using enum ResizeFilter;

template <ResizeFilter kFilter, typename... Each>
Tensor Upsample(const Tensor& self, IntSpan output_size, bool align_corners, Each... scales) {
  return cpu::Interpolate(kFilter, self, output_size, align_corners, {scales...});
}

template <ResizeFilter kFilter, typename... Each>
Tensor Nearest(const Tensor& self, IntSpan output_size, Each... scales) {
  return Upsample<kFilter>(self, output_size, false, scales...);
}

template <ResizeFilter kFilter, typename... Each>
Tensor NearestBackward(const Tensor& grad, IntSpan output_size, IntSpan input_size,
                       Each... scales) {
  return cpu::UpsampleBackward<kFilter>(grad, output_size, input_size, false, scales...);
}

Tensor ResizeImage(ResizeFilter filter, const Tensor& self, std::optional<IntSpan> output_size,
                   bool align_corners, std::optional<Span<double>> factors) {
  if (output_size && !factors)
    return cpu::Interpolate(filter, self, *output_size, align_corners, {Scale(), Scale()});
  if (output_size || !factors || factors->size() != 2) {
    Fail(ErrorCode::kInvalidArgument, "expected either an output size or two scale factors");
  }
  shim::Dims sizes;
  for (int64_t axis = 0; axis < 2; ++axis) {
    const double size = static_cast<double>(self.size(axis + 2)) * (*factors)[axis];
    cpu::Require(size >= 1 && size < 0x1p62, "cannot scale ", self, " by ", (*factors)[axis]);
    sizes.push_back(static_cast<int64_t>(size));
  }
  return cpu::Interpolate(filter, self, sizes, align_corners, {(*factors)[0], (*factors)[1]});
}

Tensor ResizeLinearly(const Tensor& self, std::optional<IntSpan> output_size, bool align_corners,
                      std::optional<Span<double>> factors) {
  return ResizeImage(kLinear, self, output_size, align_corners, factors);
}

Tensor ResizeToNearest(const Tensor& self, std::optional<IntSpan> output_size,
                       std::optional<Span<double>> factors) {
  return ResizeImage(kNearest, self, output_size, false, factors);
}

Tensor SampleImage(const Tensor& input, const Tensor& grid, int64_t interpolation_mode,
                   int64_t padding_mode, bool align_corners) {
  return cpu::GridSample(2, input, grid, interpolation_mode, padding_mode, align_corners);
}

AOTI_ATEN_OPS(ops) {
  ops.Def("aten::upsample_linear1d", Upsample<kLinear, Scale>,
          "(Tensor self, SymInt[1] output_size, bool align_corners, float? scales=None) -> Tensor");
  ops.Def("aten::upsample_bilinear2d", Upsample<kLinear, Scale, Scale>,
          "(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, float? "
          "scales_w=None) -> Tensor");
  ops.Def("aten::upsample_bilinear2d_backward", cpu::UpsampleBackward<kLinear, Scale, Scale>,
          "(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, bool align_corners, "
          "float? scales_h=None, float? scales_w=None) -> Tensor");
  ops.Def("aten::upsample_trilinear3d", Upsample<kLinear, Scale, Scale, Scale>,
          "(Tensor self, SymInt[3] output_size, bool align_corners, float? scales_d=None, float? "
          "scales_h=None, float? scales_w=None) -> Tensor");
  ops.Def("aten::upsample_bicubic2d", Upsample<kCubic, Scale, Scale>,
          "(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, float? "
          "scales_w=None) -> Tensor");
  ops.Def("aten::_upsample_bilinear2d_aa", Upsample<kAntialiasedLinear, Scale, Scale>,
          "(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, float? "
          "scales_w=None) -> Tensor");
  ops.Def("aten::_upsample_bilinear2d_aa_backward",
          cpu::UpsampleBackward<kAntialiasedLinear, Scale, Scale>,
          "(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, bool align_corners, "
          "float? scales_h=None, float? scales_w=None) -> Tensor");
  ops.Def("aten::_upsample_bicubic2d_aa", Upsample<kAntialiasedCubic, Scale, Scale>,
          "(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, float? "
          "scales_w=None) -> Tensor");
  ops.Def("aten::_upsample_bicubic2d_aa_backward",
          cpu::UpsampleBackward<kAntialiasedCubic, Scale, Scale>,
          "(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, bool align_corners, "
          "float? scales_h=None, float? scales_w=None) -> Tensor");
  ops.Def("aten::_upsample_lanczos2d_aa", Upsample<kAntialiasedLanczos, Scale, Scale>,
          "(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, float? "
          "scales_w=None) -> Tensor");
  ops.Def("aten::_upsample_lanczos2d_aa_backward",
          cpu::UpsampleBackward<kAntialiasedLanczos, Scale, Scale>,
          "(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, bool align_corners, "
          "float? scales_h=None, float? scales_w=None) -> Tensor");
  ops.Def("aten::upsample_nearest1d", Nearest<kNearest, Scale>,
          "(Tensor self, SymInt[1] output_size, float? scales=None) -> Tensor");
  ops.Def("aten::upsample_nearest1d_backward", NearestBackward<kNearest, Scale>,
          "(Tensor grad_output, SymInt[1] output_size, SymInt[3] input_size, float? scales=None) "
          "-> Tensor");
  ops.Def("aten::_upsample_nearest_exact1d", Nearest<kNearestExact, Scale>,
          "(Tensor self, SymInt[1] output_size, float? scales=None) -> Tensor");
  ops.Def("aten::_upsample_nearest_exact1d_backward", NearestBackward<kNearestExact, Scale>,
          "(Tensor grad_output, SymInt[1] output_size, SymInt[3] input_size, float? scales=None) "
          "-> Tensor");
  ops.Def(
      "aten::upsample_nearest2d", Nearest<kNearest, Scale, Scale>,
      "(Tensor self, SymInt[2] output_size, float? scales_h=None, float? scales_w=None) -> Tensor");
  ops.Def("aten::upsample_nearest2d_backward", NearestBackward<kNearest, Scale, Scale>,
          "(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, float? scales_h=None, "
          "float? scales_w=None) -> Tensor");
  ops.Def(
      "aten::_upsample_nearest_exact2d", Nearest<kNearestExact, Scale, Scale>,
      "(Tensor self, SymInt[2] output_size, float? scales_h=None, float? scales_w=None) -> Tensor");
  ops.Def("aten::_upsample_nearest_exact2d_backward", NearestBackward<kNearestExact, Scale, Scale>,
          "(Tensor grad_output, SymInt[2] output_size, SymInt[4] input_size, float? scales_h=None, "
          "float? scales_w=None) -> Tensor");
  ops.Def("aten::upsample_nearest3d", Nearest<kNearest, Scale, Scale, Scale>,
          "(Tensor self, SymInt[3] output_size, float? scales_d=None, float? scales_h=None, float? "
          "scales_w=None) -> Tensor");
  ops.Def("aten::upsample_nearest3d_backward", NearestBackward<kNearest, Scale, Scale, Scale>,
          "(Tensor grad_output, SymInt[3] output_size, SymInt[5] input_size, float? scales_d=None, "
          "float? scales_h=None, float? scales_w=None) -> Tensor");
  ops.Def("aten::_upsample_nearest_exact3d", Nearest<kNearestExact, Scale, Scale, Scale>,
          "(Tensor self, SymInt[3] output_size, float? scales_d=None, float? scales_h=None, float? "
          "scales_w=None) -> Tensor");
  ops.Def("aten::_upsample_nearest_exact3d_backward",
          NearestBackward<kNearestExact, Scale, Scale, Scale>,
          "(Tensor grad_output, SymInt[3] output_size, SymInt[5] input_size, float? scales_d=None, "
          "float? scales_h=None, float? scales_w=None) -> Tensor");
  ops.Def(
      "aten::_upsample_inter_area2d", cpu::InterpolateByArea,
      "(Tensor self, SymInt[2] output_size, float? scales_h=None, float? scales_w=None) -> Tensor");
  ops.Def("aten::upsample_bilinear2d.vec", ResizeLinearly,
          "(Tensor input, SymInt[]? output_size, bool align_corners, float[]? scale_factors) -> "
          "Tensor");
  ops.Def("aten::upsample_nearest2d.vec", ResizeToNearest,
          "(Tensor input, SymInt[]? output_size, float[]? scale_factors) -> Tensor");
  ops.Def("aten::grid_sampler_2d", SampleImage,
          "(Tensor input, Tensor grid, int interpolation_mode, int padding_mode, bool "
          "align_corners) -> Tensor");
}

}  // namespace
}  // namespace aoti::proxy
