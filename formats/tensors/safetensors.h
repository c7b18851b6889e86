// The safetensors format: a length, a JSON table of tensors, then their bytes.
#pragma once

#include <map>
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

using SafetensorsMetadata = std::map<std::string, std::string>;

// Reads the header alone. An entry that is no string is skipped.
SafetensorsMetadata ReadSafetensorsMetadata(const ByteSource& file);

std::string EncodeSafetensors(std::span<const NamedView> tensors,
                              const SafetensorsMetadata& metadata = {});

}  // namespace aoti::io
