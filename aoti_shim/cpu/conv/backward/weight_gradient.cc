#include "aoti_shim/cpu/conv/backward/weight_gradient.h"

#include <algorithm>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/conv/staging.h"
#include "aoti_shim/cpu/gemm/matmul.h"

namespace aoti::shim::cpu {
namespace {

// The patches of one product stay in the cache.
constexpr int64_t kPatchElements = int64_t{512} * 1024;

// [images, pixels..., channels], dense, in the compute type, with zeros around each image.
Tensor ChannelsLast(const Tensor& tensor, IntSpan padding) {
  const DType type = ComputeType(tensor.dtype());
  Tensor moved = type == DType::kFloat32 ? MoveDim(ToChannelsLast(tensor, type), 1, -1)
                                         : Contiguous(MoveDim(tensor, 1, -1));
  Dims sizes = moved.sizes();
  for (size_t axis = 0; axis < padding.size(); ++axis) sizes[axis + 1] += 2 * padding[axis];
  if (sizes == moved.sizes()) return moved;
  Tensor result = Zeros(type, sizes);
  Tensor interior = result;
  for (int64_t axis = 1; axis + 1 < moved.rank(); ++axis) {
    interior = Narrow(interior, axis, padding[axis - 1], moved.size(axis));
  }
  Copy(interior, moved);
  return result;
}

// A view of `fine` as [groups, images, pixels of `coarse`..., taps..., channels of a group].
Tensor Patches(const Tensor& coarse, const Tensor& fine, IntSpan weight_sizes,
               const ConvShape& shape) {
  Dims sizes = {shape.groups, fine.size(0)};
  Dims strides = {weight_sizes[1], fine.stride(0)};
  for (const bool taps : {false, true}) {
    for (int64_t axis = 0; axis + 2 < fine.rank(); ++axis) {
      sizes.push_back(taps ? weight_sizes[axis + 2] : coarse.size(axis + 1));
      strides.push_back(fine.stride(axis + 1) * (taps ? shape.dilation : shape.stride)[axis]);
    }
  }
  sizes.push_back(weight_sizes[1]);
  strides.push_back(1);
  return fine.AsStrided(sizes, strides, fine.offset());
}

// `sums` is [groups, coarse channels of a group, taps x fine channels of a group].
void AddProducts(const Tensor& sums, const Tensor& coarse, const Tensor& patches) {
  const int64_t per_row = patches.numel() / (coarse.size(0) * coarse.size(1));
  const int64_t rows = std::clamp<int64_t>(kPatchElements / per_row, 1, coarse.size(1));
  const int64_t images = std::max<int64_t>(kPatchElements / (per_row * coarse.size(1)), 1);
  for (int64_t image = 0; image < coarse.size(0); image += images) {
    for (int64_t row = 0; row < coarse.size(1); row += rows) {
      const auto part = [&](const Tensor& x, int64_t dim) {
        return Slice(Slice(x, dim, image, image + images, 1), dim + 1, row, row + rows, 1);
      };
      const Tensor left =
          Permute(Reshape(part(coarse, 0), {-1, sums.size(0), sums.size(1)}), {1, 2, 0});
      BaddbmmOut(sums, sums, left, Reshape(part(patches, 1), {sums.size(0), -1, sums.size(2)}), 1,
                 1);
    }
  }
}

}  // namespace

Tensor WeightGradient(const Tensor& coarse, const Tensor& fine, IntSpan weight_sizes,
                      const ConvShape& shape) {
  const Tensor grads = ChannelsLast(coarse, {});
  const Tensor patches = Patches(grads, ChannelsLast(fine, shape.padding), weight_sizes, shape);
  const int64_t channels = weight_sizes[0];
  const int64_t per_channel = Product(weight_sizes) / channels;
  const Tensor sums = Zeros(grads.dtype(), {shape.groups, channels / shape.groups, per_channel});
  AddProducts(sums, grads, patches);
  Dims sizes = weight_sizes;
  sizes.erase(1);
  sizes.push_back(weight_sizes[1]);
  return MoveDim(View(sums, sizes), -1, 1);
}

}  // namespace aoti::shim::cpu
