// NumPy's .npz format: a zip of .npy files, each named after its key.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "aoti_runner/io/named_tensor.h"

namespace aoti::io {

// True of any zip archive.
bool LooksLikeNpz(std::string_view bytes);

// Takes stored and compressed entries, and verifies their checksums.
std::vector<NamedTensor> DecodeNpz(std::string_view bytes);

// Uncompressed, as numpy.savez writes it.
std::string EncodeNpz(std::span<const NamedView> tensors);

}  // namespace aoti::io
