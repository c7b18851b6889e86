#include "formats/tensors/dense.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

#include "base/fail.h"
#include "base/limits.h"

namespace aoti::io {
namespace {

static_assert(std::endian::native == std::endian::little,
              "elements are copied to and from little-endian files as they are");

void RequireHost(const TensorView& tensor) {
  if (tensor.device().device_type != kDLCPU) {
    Fail(ErrorCode::kUnsupported, "the tensor is on a device; copy it to the host first");
  }
}

}  // namespace

std::string TypeName(DType dtype, Span<int64_t> sizes) {
  return Concat(dtype, '[', Join(sizes), ']');
}

std::string TypeName(const TensorView& tensor) { return TypeName(tensor.dtype(), tensor.sizes()); }

size_t ByteCount(DType dtype, Span<int64_t> sizes) {
  auto extent = static_cast<int64_t>(ElementSize(dtype));
  bool is_empty = false;
  for (const int64_t size : sizes) {
    if (size < 0 || __builtin_mul_overflow(extent, std::max<int64_t>(size, 1), &extent)) {
      Fail(ErrorCode::kBadFormat, TypeName(dtype, sizes), " has a negative or too large size");
    }
    is_empty = is_empty || size == 0;
  }
  return is_empty ? 0 : static_cast<size_t>(extent);
}

Tensor DenseCopy(const TensorView& tensor) {
  RequireHost(tensor);
  Tensor copy = Tensor::Empty(tensor.dtype(), tensor.sizes());
  const size_t width = ElementSize(tensor.dtype());
  const auto* from = static_cast<const char*>(tensor.raw_data());
  auto* to = static_cast<char*>(copy.mutable_raw_data());

  std::vector<int64_t> index(tensor.rank());
  int64_t offset = 0;
  for (int64_t left = tensor.numel(); left > 0; --left, to += width) {
    std::memcpy(to, from + (offset * static_cast<int64_t>(width)), width);
    for (size_t axis = index.size(); axis-- > 0;) {
      const int64_t stride = tensor.stride(static_cast<int64_t>(axis));
      offset += stride;
      if (++index[axis] < tensor.sizes()[axis]) break;
      offset -= stride * index[axis];
      index[axis] = 0;
    }
  }
  return copy;
}

Tensor Dense(const TensorView& tensor) {
  RequireHost(tensor);
  if (!tensor.is_contiguous()) return DenseCopy(tensor);
  return Tensor::Borrow(tensor.dtype(), tensor.raw_data(), tensor.sizes());
}

std::string_view BytesOf(const TensorView& dense) {
  return {static_cast<const char*>(dense.raw_data()), ByteCount(dense.dtype(), dense.sizes())};
}

Tensor TensorForBytes(DType dtype, Span<int64_t> sizes, uint64_t size) {
  if (sizes.size() > kMaxRank) {
    Fail(ErrorCode::kBadFormat, "expected at most ", kMaxRank, " dimensions, found ", sizes.size());
  }
  const size_t needed = ByteCount(dtype, sizes);
  if (size != needed) {
    Fail(ErrorCode::kBadFormat,
         size < needed ? "truncated: " : "too long: ", TypeName(dtype, sizes), " takes ", needed,
         " bytes, found ", size);
  }
  return Tensor::Empty(dtype, sizes);
}

std::span<std::byte> WritableBytesOf(const MutableTensorView& dense) {
  return {static_cast<std::byte*>(dense.mutable_raw_data()), BytesOf(dense).size()};
}

void NormalizeBools(const MutableTensorView& dense) {
  if (dense.dtype() != DType::kBool) return;
  for (std::byte& byte : WritableBytesOf(dense)) byte = std::min(byte, std::byte{1});
}

uint64_t ReadLittleEndian(std::string_view bytes) {
  uint64_t number = 0;
  for (size_t i = bytes.size(); i-- > 0;) {
    number = (number << 8) | static_cast<unsigned char>(bytes[i]);
  }
  return number;
}

std::string LittleEndian(uint64_t number, size_t width) {
  std::string bytes;
  for (; bytes.size() < width; number >>= 8) bytes += static_cast<char>(number & 0xff);
  return bytes;
}

}  // namespace aoti::io
