// Reads a raw deflate stream, as a zip entry holds one.
#pragma once

#include <cstdint>
#include <memory>

#include "base/byte_source.h"

namespace aoti::formats {

// A stretch of `file` that inflates to `size` bytes.
struct DeflatedBytes {
  std::shared_ptr<const ByteSource> file;
  uint64_t offset = 0;
  uint64_t packed_size = 0;
  uint64_t size = 0;
};

// Inflates all of it on first use, and keeps the result. This is the faster way.
std::shared_ptr<const ByteSource> InflateWhole(DeflatedBytes deflated);

// Inflates only as far as each read needs, and keeps about 1% of the result.
std::shared_ptr<const ByteSource> InflateInPieces(DeflatedBytes deflated);

}  // namespace aoti::formats
