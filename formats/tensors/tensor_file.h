// Reads and writes .npy, .npz and .safetensors files. Errors name the file.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "formats/tensors/named_tensor.h"

namespace aoti::io {

// Detects the format from the content. The tensors are contiguous, writable and
// own their memory. The one tensor of a .npy file has an empty name.
std::vector<NamedTensor> ReadTensorFile(const std::string& path);

// Whether `path` ends in .npy, .npz or .safetensors, in either case.
bool HasTensorFileExtension(const std::string& path);

// Throws if WriteTensorFile is sure to fail for `count` tensors. Creates nothing.
void CheckTensorFileWritable(const std::string& path, size_t count);

// Writes host tensors with any strides, in the format that the extension names.
// After a failure the file is as it was.
void WriteTensorFile(const std::string& path, std::span<const NamedView> tensors);

}  // namespace aoti::io
