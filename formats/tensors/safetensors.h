// The safetensors format: a length, a JSON table of tensors, then their bytes.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/byte_source.h"
#include "formats/tensors/named_tensor.h"

namespace aoti::io {

bool LooksLikeSafetensors(std::string_view bytes);

// In the order of their bytes in the file. Metadata is skipped.
std::vector<NamedTensor> ReadSafetensors(const ByteSource& file);

std::string EncodeSafetensors(std::span<const NamedView> tensors);

}  // namespace aoti::io
