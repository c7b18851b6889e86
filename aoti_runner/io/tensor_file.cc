#include "aoti_runner/io/tensor_file.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>
#include <string_view>

#include "aoti_runner/io/file.h"
#include "aoti_runner/io/npy.h"
#include "aoti_runner/io/npz.h"
#include "aoti_runner/io/safetensors.h"
#include "schemas/fail.h"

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

// Names the files that are most often mistaken for tensor files.
std::string_view GuessContent(std::string_view bytes) {
  if (bytes.empty()) return "an empty file";
  if (bytes.starts_with("version https://git-lfs")) return "a Git LFS pointer; run git lfs pull";
  if (bytes.starts_with("\177ELF")) return "a program or a shared library";
  if (bytes.starts_with("\x1f\x8b")) return "a gzip file; decompress it first";
  if (bytes.starts_with("\x89PNG") || bytes.starts_with("\xff\xd8\xff")) {
    return "an image; decode it and save its pixels with numpy.save";
  }
  if (bytes.starts_with('\x80') && bytes.ends_with('.')) {
    return "a Python pickle; save the tensors with numpy.save or safetensors";
  }
  const auto is_text = [](unsigned char c) { return std::isprint(c) != 0 || std::isspace(c) != 0; };
  if (std::ranges::all_of(bytes.substr(0, 256), is_text)) return "text";
  return "unrecognised or truncated data";
}

std::vector<NamedTensor> Decode(std::string_view bytes) {
  if (LooksLikeSafetensors(bytes)) return DecodeSafetensors(bytes);
  if (LooksLikeNpz(bytes)) return DecodeNpz(bytes);
  if (!LooksLikeNpy(bytes)) {
    Fail(ErrorCode::kBadFormat, "expected a ", kFormats, " file, found ", GuessContent(bytes));
  }
  std::vector<NamedTensor> tensors;
  tensors.push_back({"", DecodeNpy(bytes)});
  return tensors;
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
  const std::string bytes = ReadFile(path);
  try {
    return Decode(bytes);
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
