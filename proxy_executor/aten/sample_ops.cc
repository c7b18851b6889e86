#include <array>
#include <optional>

#include "aoti_shim/cpu/sample/interpolate.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

using cpu::ResizeFilter;
using Scale = std::optional<double>;

template <ResizeFilter kFilter, typename... Scales>
shim::Tensor Upsample(const shim::Tensor& self, shim::IntSpan output_size, bool align_corners,
                      Scales... scales) {
  const std::array<Scale, sizeof...(Scales)> all = {scales...};
  return cpu::Interpolate(kFilter, self, output_size, align_corners, all);
}

template <ResizeFilter kFilter>
void DefineForImages(OpDefiner& ops, const char* name) {
  ops.Def<Upsample<kFilter, Scale, Scale>>(
      name,
      "(Tensor self, SymInt[2] output_size, bool align_corners, float? scales_h=None, "
      "float? scales_w=None) -> Tensor");
}

}  // namespace

AOTI_ATEN_OPS(ops) {
  ops.Def<Upsample<ResizeFilter::kLinear, Scale>>(
      "aten::upsample_linear1d",
      "(Tensor self, SymInt[1] output_size, bool align_corners, float? scales=None) -> Tensor");
  ops.Def<Upsample<ResizeFilter::kLinear, Scale, Scale, Scale>>(
      "aten::upsample_trilinear3d",
      "(Tensor self, SymInt[3] output_size, bool align_corners, float? scales_d=None, "
      "float? scales_h=None, float? scales_w=None) -> Tensor");
  DefineForImages<ResizeFilter::kCubic>(ops, "aten::upsample_bicubic2d");
  DefineForImages<ResizeFilter::kAntialiasedLinear>(ops, "aten::_upsample_bilinear2d_aa");
  DefineForImages<ResizeFilter::kAntialiasedCubic>(ops, "aten::_upsample_bicubic2d_aa");
  DefineForImages<ResizeFilter::kAntialiasedLanczos>(ops, "aten::_upsample_lanczos2d_aa");
}

}  // namespace aoti::proxy
