// The bytes that PyTorch stores beside an opaque weight: oneDNN's internal memory
// descriptor, copied whole, and then the number of convolution groups as an int32.
//
// They carry no version, and oneDNN checks nothing when it reads them back.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace aoti::shim::opaque {

// The part that is the same in every known version. Its padding holds garbage.
struct SerializedDescriptor {
  static constexpr int32_t kMaxAxes = 12;
  using List = std::array<int64_t, kMaxAxes>;

  static constexpr int32_t kBlockedFormat = 2;
  // The flags that only say that sums for int8 products follow the elements.
  static constexpr uint64_t kCompensationFlags = 1 | 8;

  int32_t rank() const { return static_cast<int32_t>(std::ranges::find(sizes, 0) - sizes.begin()); }

  // One of these is the rank: the first since oneDNN 3.14, and the second before. The other is
  // mostly padding, so only the sizes tell which.
  std::array<int32_t, 2> rank_and_padding;
  List sizes;  // Zeros follow the last.
  int32_t data_type;
  List padded_sizes;
  List padded_offsets;
  int64_t offset;
  int32_t format;
  List strides;  // Between the outermost blocks of each axis, in elements.
  int32_t block_count;
  List block_sizes;  // From the outermost to the innermost.
  List block_axes;
  std::array<int64_t, 3> other_formats;
  uint64_t flags;
};
static_assert(offsetof(SerializedDescriptor, flags) == 640);

// The lengths of the whole: with oneDNN 3.5, and with 3.7 to 3.14.
inline constexpr std::array<size_t, 2> kKnownMetadataSizes = {668, 772};

}  // namespace aoti::shim::opaque
