// Moves host tensors to and from their elements in row-major order.
#pragma once

#include <aoti/tensor.h>

#include <cstddef>
#include <cstdint>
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

// Copies little-endian elements from a file. Throws, before it allocates,
// unless `bytes` has exactly the right length.
Tensor TensorFromBytes(DType dtype, Span<int64_t> sizes, std::string_view bytes);

// The unsigned number whose bytes, at most eight, these are; and the reverse.
uint64_t ReadLittleEndian(std::string_view bytes);
std::string LittleEndian(uint64_t number, size_t width);

}  // namespace aoti::io
