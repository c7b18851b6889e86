#include "formats/tensors/tensor_file.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <memory>
#include <set>
#include <string_view>

#include "base/fail.h"
#include "base/pipe_source.h"
#include "formats/archive/wrong_file.h"
#include "formats/archive/zip.h"
#include "formats/tensors/file.h"
#include "formats/tensors/npy.h"
#include "formats/tensors/npz.h"
#include "formats/tensors/safetensors.h"

namespace aoti::io {
namespace {

constexpr std::string_view kFormats = ".npy, .npz or .safetensors";

std::string Extension(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension().string();
  for (char& letter : extension) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return extension;
}

std::string Encode(std::string_view extension, std::span<const NamedView> tensors) {
  std::set<std::string_view> names;
  for (const NamedView& view : tensors) {
    if (!names.insert(view.name).second) {
      Fail(ErrorCode::kInvalidArgument, "two tensors are named ", view.name);
    }
  }
  if (extension == ".npy") return EncodeNpy(tensors.front().tensor);
  return extension == ".npz" ? EncodeNpz(tensors) : EncodeSafetensors(tensors);
}

}  // namespace

std::vector<NamedTensor> ReadTensorFile(const std::string& path) {
  const std::shared_ptr<const ByteSource> file = OpenFileOrPipe(path);
  const formats::Member named(path, file);
  std::string head(std::min<uint64_t>(file->size(), 16), '\0');
  named.Read(0, std::as_writable_bytes(std::span(head)));
  if (LooksLikeNpy(head)) {
    std::vector<NamedTensor> tensors(1);
    tensors.front().tensor = ReadNpy(named);
    return tensors;
  }
  try {
    if (LooksLikeSafetensors(head)) return ReadSafetensors(*file);
    if (formats::LooksLikeZip(*file)) return ReadNpz(file);
    Fail(ErrorCode::kBadFormat, formats::ExplainWrongFile(*file, formats::Wanted::kTensors));
  } catch (...) {
    RethrowWithContext(path);
  }
}

bool HasTensorFileExtension(const std::string& path) {
  const std::string extension = Extension(path);
  return extension == ".npy" || extension == ".npz" || extension == ".safetensors";
}

void CheckTensorFileWritable(const std::string& path, size_t count) {
  if (!HasTensorFileExtension(path)) {
    Fail(ErrorCode::kInvalidArgument, "cannot write ", path, ": its name must end in ", kFormats);
  }
  if (Extension(path) == ".npy" && count != 1) {
    Fail(ErrorCode::kInvalidArgument, "cannot write ", path, ": a .npy file holds one tensor, not ",
         count, "; use .npz or .safetensors");
  }
  CheckReplaceable(path);
}

void WriteTensorFile(const std::string& path, std::span<const NamedView> tensors) {
  CheckTensorFileWritable(path, tensors.size());
  std::string bytes;
  try {
    bytes = Encode(Extension(path), tensors);
  } catch (...) {
    RethrowWithContext(Concat("cannot write ", path));
  }
  ReplaceFile(path, bytes);
}

}  // namespace aoti::io
