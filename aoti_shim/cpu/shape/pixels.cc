#include "aoti_shim/cpu/shape/pixels.h"

#include <algorithm>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/pointwise/map.h"

namespace aoti::shim::cpu {
namespace {

void CheckImage(const Tensor& self, int64_t factor) {
  Require(self.rank() >= 3 && factor > 0 && factor <= INT32_MAX,
          "expected images and a positive factor, got ", self, " and ", factor);
}

// Views the last three dimensions as the five of `split`, and copies those in `order` to `merged`.
Tensor Regroup(const Tensor& self, Dims split, IntSpan order, IntSpan merged) {
  Dims sizes = self.sizes();
  split.insert(0, Product({sizes.data(), sizes.size() - 3}));
  std::ranges::copy(merged, sizes.end() - 3);
  const Tensor source = Permute(Reshape(self, split), order);
  Tensor result =
      Tensor::Empty(self.dtype(), sizes,
                    self.rank() == 4 ? self.suggest_memory_format() : MemoryFormat::kContiguous);
  Copy(View(result, source.sizes()), source);
  return result;
}

}  // namespace

Tensor PixelShuffle(const Tensor& self, int64_t factor) {
  CheckImage(self, factor);
  Require(self.size(-3) % (factor * factor) == 0, "the channels of ", self, " are no multiple of ",
          factor * factor);
  const int64_t channels = self.size(-3) / (factor * factor);
  return Regroup(self, {channels, factor, factor, self.size(-2), self.size(-1)}, {0, 1, 4, 2, 5, 3},
                 {channels, self.size(-2) * factor, self.size(-1) * factor});
}

Tensor PixelUnshuffle(const Tensor& self, int64_t factor) {
  CheckImage(self, factor);
  Require(self.size(-2) % factor == 0 && self.size(-1) % factor == 0, "the height and width of ",
          self, " are no multiples of ", factor);
  const int64_t height = self.size(-2) / factor;
  const int64_t width = self.size(-1) / factor;
  return Regroup(self, {self.size(-3), height, factor, width, factor}, {0, 1, 3, 5, 2, 4},
                 {self.size(-3) * factor * factor, height, width});
}

Tensor ColumnsToImage(const Tensor& self, IntSpan output_size, IntSpan kernel_size,
                      IntSpan dilation, IntSpan padding, IntSpan stride) {
  CheckDType(self.dtype(), kBools | kNumbers);
  const auto check = [](IntSpan pair, int64_t least) {
    Require(
        pair.size() == 2 && std::ranges::min(pair) >= least && std::ranges::max(pair) <= INT32_MAX,
        "expected two numbers of at least ", least, ", got ", pair);
  };
  for (const IntSpan pair : {kernel_size, dilation, stride}) check(pair, 1);
  for (const IntSpan pair : {output_size, padding}) check(pair, 0);
  Dims padded;
  Dims patches;
  for (size_t axis = 0; axis < 2; ++axis) {
    padded.push_back(output_size[axis] + 2 * padding[axis]);
    const int64_t slack = padded[axis] - dilation[axis] * (kernel_size[axis] - 1) - 1;
    Require(slack >= 0, "kernel_size ", kernel_size, " does not fit output_size ", output_size);
    patches.push_back(slack / stride[axis] + 1);
  }
  Require((self.rank() == 2 || self.rank() == 3) && self.size(-2) > 0 &&
              self.size(-2) % Product(kernel_size) == 0 && self.size(-1) == Product(patches),
          "expected ", Product(patches), " patches of ", Product(kernel_size),
          " taps for each channel, got ", self);
  const int64_t batch = self.rank() == 3 ? self.size(0) : 1;
  const int64_t channels = self.size(-2) / Product(kernel_size);
  const Tensor columns =
      Reshape(Widened(self), {batch, channels, Product(kernel_size), patches[0], patches[1]});
  Tensor image = Zeros(columns.dtype(), {batch, channels, padded[0], padded[1]});
  for (int64_t tap = 0; tap < columns.size(2); ++tap) {
    Tensor sums = image;
    for (int64_t axis = 0; axis < 2; ++axis) {
      const int64_t start =
          (axis == 0 ? tap / kernel_size[1] : tap % kernel_size[1]) * dilation[axis];
      sums = Narrow(Slice(sums, axis + 2, start, std::nullopt, stride[axis]), axis + 2, 0,
                    patches[axis]);
    }
    Copy(sums, Add(sums, Select(columns, 2, tap), 1));
  }
  for (int64_t axis = 0; axis < 2; ++axis)
    image = Narrow(image, axis + 2, padding[axis], output_size[axis]);
  return Contiguous(Cast(self.rank() == 3 ? image : Squeeze(image, 0), self.dtype()));
}

}  // namespace aoti::shim::cpu
