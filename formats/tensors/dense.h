// Moves host tensors to and from their elements in row-major order.
#pragma once

#include <aoti/tensor.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace aoti::io {

// "float32[8, 10]".
std::string TypeName(DType dtype, Span<int64_t> sizes);
std::string TypeName(const TensorView& tensor);

// The bytes that such a tensor fills. Throws if a size is negative or the
// product overflows.
size_t ByteCount(DType dtype, Span<int64_t> sizes);

// A contiguous copy of a host tensor with any strides.
Tensor DenseCopy(const TensorView& tensor);

// As DenseCopy, but borrows from a tensor that is contiguous already.
Tensor Dense(const TensorView& tensor);

// The elements of a contiguous tensor.
std::string_view BytesOf(const TensorView& dense);

// Room for the elements that a file holds in `size` bytes. Throws, before it
// allocates, unless that is exactly the right length and the rank is within the limit.
Tensor TensorForBytes(DType dtype, Span<int64_t> sizes, uint64_t size);

// The elements of a contiguous tensor, to read a file into.
std::span<std::byte> WritableBytesOf(const MutableTensorView& dense);

// Compiled code assumes that a bool is 0 or 1; a file may hold any byte.
void NormalizeBools(const MutableTensorView& dense);

// The unsigned number whose bytes, at most eight, these are; and the reverse.
uint64_t ReadLittleEndian(std::string_view bytes);
std::string LittleEndian(uint64_t number, size_t width);

}  // namespace aoti::io
