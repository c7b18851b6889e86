// NumPy's .npz format: a zip of .npy files, each named after its key.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "aoti_runner/io/named_tensor.h"
#include "schemas/byte_source.h"

namespace aoti::io {

// Takes stored and compressed entries, and verifies their checksums. Entries that
// are not .npy files are skipped.
std::vector<NamedTensor> ReadNpz(const std::shared_ptr<const schemas::ByteSource>& archive);

inline std::vector<NamedTensor> DecodeNpz(std::string_view bytes) {
  return ReadNpz(schemas::ViewMemory(std::as_bytes(std::span(bytes))));
}

// Uncompressed, as numpy.savez writes it.
std::string EncodeNpz(std::span<const NamedView> tensors);

}  // namespace aoti::io
