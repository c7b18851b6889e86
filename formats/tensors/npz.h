// NumPy's .npz format: a zip of .npy files, each named after its key.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/byte_source.h"
#include "formats/tensors/named_tensor.h"

namespace aoti::io {

// Takes stored and compressed entries, and verifies their checksums. Entries that
// are not .npy files are skipped.
std::vector<NamedTensor> ReadNpz(const std::shared_ptr<const ByteSource>& archive);

// Uncompressed, as numpy.savez writes it.
std::string EncodeNpz(std::span<const NamedView> tensors);

}  // namespace aoti::io
