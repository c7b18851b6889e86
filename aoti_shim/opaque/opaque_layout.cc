#include "aoti_shim/opaque/opaque_layout.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>

#include "aoti_shim/core/channels_last.h"
#include "aoti_shim/opaque/serialized_descriptor.h"
#include "aoti_shim/threads/index_range.h"
#include "aoti_shim/threads/parallel.h"
#include "base/fail.h"
#include "base/newer_pytorch.h"

namespace aoti::shim::opaque {
namespace {

using Descriptor = SerializedDescriptor;

// Bounds every count of elements, which keeps the arithmetic far from overflow.
constexpr int64_t kMaxElements = int64_t{1} << 48;

// Whether a constant's storage is marked as opaque. The first call decides.
bool OpaqueMark(const Storage& storage, bool initial) {
  return storage.Derived<bool>({}, [initial] { return initial; });
}

template <typename... Parts>
void Expect(bool condition, const Parts&... parts) {
  if (condition) return;
  Fail(ErrorCode::kUnsupported, "cannot read the oneDNN layout of a frozen weight: ", parts...,
       kFromNewerPyTorch);
}

int64_t CheckedProduct(int64_t a, int64_t b) {
  Expect(a > 0 && b > 0 && a <= kMaxElements / b, "expected positive sizes and strides within ",
         kMaxElements, " elements, found ", a, " times ", b);
  return a * b;
}

// The values of dnnl_data_type_t that PyTorch uses.
std::optional<DType> DTypeOf(int32_t data_type) {
  switch (data_type) {
    case 1:
      return DType::kFloat16;
    case 2:
      return DType::kBFloat16;
    case 3:
      return DType::kFloat32;
    case 5:
      return DType::kInt8;
    case 6:
      return DType::kUInt8;
    default:
      return std::nullopt;
  }
}

Descriptor ReadDescriptor(std::span<const uint8_t> metadata) {
  Expect(std::ranges::count(kKnownMetadataSizes, metadata.size()) > 0, "expected a descriptor of ",
         kKnownMetadataSizes[0], " or ", kKnownMetadataSizes[1], " bytes, found ", metadata.size());
  Descriptor desc{};
  std::memcpy(&desc, metadata.data(), sizeof(desc));
  Expect(desc.format == Descriptor::kBlockedFormat, "expected the blocked format, found format ",
         desc.format);
  Expect(desc.rank() > 0 && std::ranges::count(desc.rank_and_padding, desc.rank()) > 0,
         "expected the number of its axes before their ", desc.rank(), " sizes");
  Expect(desc.block_count >= 0 && desc.block_count <= Descriptor::kMaxAxes, "expected at most ",
         Descriptor::kMaxAxes, " levels of blocks, found ", desc.block_count);
  for (const int64_t axis : IntSpan(desc.block_axes.data(), desc.block_count)) {
    Expect(axis >= 0 && axis < desc.rank(), "expected blocks along one of ", desc.rank(),
           " axes, found axis ", axis);
  }
  Expect(desc.offset == 0 && desc.padded_offsets == Descriptor::List{},
         "expected a whole tensor, found one with offsets");
  Expect((desc.flags & ~Descriptor::kCompensationFlags) == 0,
         "expected elements that are stored unchanged, found flags ", desc.flags);
  return desc;
}

// PyTorch's sizes for a descriptor: it merges the groups into the output channels.
Dims DeclaredSizes(Dims sizes, std::span<const uint8_t> metadata) {
  int32_t groups = 0;
  std::memcpy(&groups, metadata.last(sizeof(groups)).data(), sizeof(groups));
  if (groups == 1) return sizes;
  Expect(sizes.size() > 1 && sizes[0] == groups, "expected ", groups,
         " groups along the first axis, found sizes ", sizes);
  sizes[1] = CheckedProduct(sizes[0], sizes[1]);
  sizes.erase(0);
  return sizes;
}

// The elements that a view spans. Throws if two of its indices could name the same one.
int64_t CheckedExtent(IntSpan sizes, IntSpan strides) {
  Dims axes;
  for (int64_t axis = 0; axis < std::ssize(sizes); ++axis) {
    if (sizes[axis] > 1) axes.push_back(axis);
  }
  std::ranges::sort(axes, {}, [&](int64_t axis) { return strides[axis]; });
  int64_t extent = 1;
  for (const int64_t axis : axes) {
    Expect(strides[axis] >= extent, "expected blocks that do not overlap, found sizes ", sizes,
           " with strides ", strides);
    extent += CheckedProduct(sizes[axis] - 1, strides[axis]);
  }
  return extent;
}

// to[i, j] = from[rows[i] + cols[j]]
template <typename T>
void Gather(const void* from, IntSpan rows, IntSpan cols, void* to) {
  // Neighbouring rows share cache lines, so they take turns over a few columns at a time.
  constexpr size_t kCols = 64;
  for (size_t first = 0; first < cols.size(); first += kCols) {
    const IntSpan some(cols.data() + first, std::min(kCols, cols.size() - first));
    for (size_t i = 0; i < rows.size(); ++i) {
      const T* const row = static_cast<const T*>(from) + rows[i];
      T* next = static_cast<T*>(to) + i * cols.size() + first;
      for (const int64_t col : some) *next++ = row[col];
    }
  }
}

// Consecutive rows whose blocked elements lie apart from those of all others.
struct Band {
  IndexRange rows;
  IndexRange elements;
};

// `reach` is how far a row's elements spread from its offset.
std::vector<Band> FindBands(IntSpan rows, int64_t reach) {
  constexpr int64_t kLeastElements = 16 * 1024;
  std::vector<int64_t> least_from(rows.begin(), rows.end());
  for (size_t i = rows.size() - 1; i-- > 0;) least_from[i] = std::min(rows[i], least_from[i + 1]);
  std::vector<Band> bands;
  Band band;
  for (int64_t i = 1; i <= std::ssize(rows); ++i) {
    band.rows.end = i;
    band.elements.end = std::max(band.elements.end, rows[i - 1] + reach);
    const bool is_last = i == std::ssize(rows);
    if (!is_last && (least_from[i] < band.elements.end || band.elements.size() < kLeastElements))
      continue;
    bands.push_back(band);
    if (!is_last) band = {{i, i}, {least_from[i], least_from[i]}};
  }
  return bands;
}

}  // namespace

OpaqueLayout::OpaqueLayout(std::span<const uint8_t> metadata, DType dtype, IntSpan sizes)
    : dtype_(dtype), sizes_(sizes) {
  const Descriptor desc = ReadDescriptor(metadata);
  Expect(DTypeOf(desc.data_type) == dtype, "expected elements of ", dtype, ", found data type ",
         desc.data_type);
  logical_sizes_ = IntSpan(desc.sizes.data(), desc.rank());
  Expect(DeclaredSizes(logical_sizes_, metadata) == sizes, "expected sizes ", sizes, ", found ",
         logical_sizes_);

  // The blocks of all axes together form one dense tile.
  Descriptor::List block_strides{};
  int64_t tile = 1;
  for (int32_t level = desc.block_count - 1; level >= 0; --level) {
    block_strides[level] = tile;
    tile = CheckedProduct(tile, desc.block_sizes[level]);
  }

  for (int32_t axis = 0; axis < desc.rank(); ++axis) {
    const size_t outer = split_sizes_.size();
    int64_t block = 1;
    for (int32_t level = 0; level < desc.block_count; ++level) {
      if (desc.block_axes[level] != axis) continue;
      split_sizes_.push_back(desc.block_sizes[level]);
      split_strides_.push_back(block_strides[level]);
      block *= desc.block_sizes[level];
    }
    const int64_t size = logical_sizes_[axis];
    const int64_t padded = desc.padded_sizes[axis];
    Expect(size > 0 && padded >= size && padded % block == 0, "expected axis ", axis, " of size ",
           size, " to be padded to whole blocks of ", block, ", found ", padded);
    split_sizes_.insert(outer, padded / block);
    split_strides_.insert(outer, padded > block ? desc.strides[axis] : 0);
    split_axes_.resize(split_sizes_.size(), axis);
  }
  blocked_bytes_ = CheckedExtent(split_sizes_, split_strides_) * ElementSize(dtype);
}

std::vector<int64_t> OpaqueLayout::OffsetsAlong(IntSpan axes) const {
  std::vector<int64_t> offsets = {0};
  for (const int64_t axis : axes) {
    std::vector<int64_t> steps(logical_sizes_[axis]);
    int64_t block = 1;
    for (size_t level = split_axes_.size(); level-- > 0;) {
      if (split_axes_[level] != axis) continue;
      for (int64_t i = 0; i < std::ssize(steps); ++i) {
        steps[i] += i / block % split_sizes_[level] * split_strides_[level];
      }
      block *= split_sizes_[level];
    }
    std::vector<int64_t> sums;
    sums.reserve(offsets.size() * steps.size());
    for (const int64_t offset : offsets) {
      for (const int64_t step : steps) sums.push_back(offset + step);
    }
    offsets = std::move(sums);
  }
  return offsets;
}

void OpaqueLayout::Unblock(const void* blocked, void* plain) const {
  // A row is one output channel's filter.
  const size_t channels = 1 + logical_sizes_.size() - sizes_.size();
  Dims outer;
  Dims inner;
  for (size_t axis = 0; axis < logical_sizes_.size(); ++axis) {
    if (axis != channels) (axis < channels ? outer : inner).push_back(axis);
  }
  if (channels < logical_sizes_.size()) inner.push_back(channels);

  const std::vector<int64_t> rows = OffsetsAlong(outer);
  const std::vector<int64_t> cols = OffsetsAlong(inner);
  const std::vector<Band> bands = FindBands(rows, std::ranges::max(cols) + 1);
  const auto width = std::ssize(cols);
  const auto bytes = static_cast<int64_t>(ElementSize(dtype_));
  const auto gather = bytes == 4   ? Gather<uint32_t>
                      : bytes == 2 ? Gather<uint16_t>
                                   : Gather<uint8_t>;
  // Without padding each band stays where it is. With it, they move down, and must go in order.
  const bool in_order = std::ranges::any_of(
      bands, [&](const Band& band) { return band.elements.begin != band.rows.begin * width; });
  ParallelFor(0, std::ssize(bands), in_order ? INT64_MAX : 1, [&](int64_t first, int64_t last) {
    std::vector<std::byte> copy;
    std::vector<int64_t> offsets;
    for (const Band& band : std::span(bands).subspan(first, last - first)) {
      const auto* const from = static_cast<const std::byte*>(blocked);
      copy.assign(from + band.elements.begin * bytes, from + band.elements.end * bytes);
      offsets.assign(rows.begin() + band.rows.begin, rows.begin() + band.rows.end);
      for (int64_t& offset : offsets) offset -= band.elements.begin;
      gather(copy.data(), offsets, cols,
             static_cast<std::byte*>(plain) + band.rows.begin * width * bytes);
    }
  });
}

Tensor OpaqueLayout::View(const Storage& storage) const {
  OpaqueMark(storage, true);
  return {storage, dtype_, sizes_, cpu::ChannelsLastStrides(sizes_)};
}

Tensor OpaqueLayout::Import(const void* blocked) const {
  const Tensor plain = Tensor::Empty(dtype_, sizes_);
  Unblock(blocked, plain.data());
  return View(AsConstant(plain).storage());
}

void OpaqueLayout::CheckFits(size_t stored_bytes) const {
  Expect(blocked_bytes_ <= stored_bytes, "it spans ", blocked_bytes_, " bytes, but the weight has ",
         stored_bytes);
}

bool HasRankFirst(std::span<const uint8_t> metadata) {
  const Descriptor desc = ReadDescriptor(metadata);
  return desc.rank_and_padding[1] != desc.rank();
}

bool WasOpaque(const Tensor& weight) {
  return weight.is_constant() && OpaqueMark(weight.storage(), false);
}

Tensor AsConstant(const Tensor& tensor) {
  const Storage& owner = tensor.storage();
  return {Storage(owner.data(), owner.nbytes(), owner.device(), StorageKind::kConstantWeight,
                  std::make_shared<Storage>(owner)),
          tensor.dtype(), tensor.sizes(), tensor.strides(), tensor.offset()};
}

}  // namespace aoti::shim::opaque
