#include "schemas/wrong_file.h"

#include <algorithm>
#include <string_view>

namespace aoti::schemas {
namespace {

constexpr std::string_view kTorchSave = "a pickle or torch.save checkpoint";

std::string NotCompiled(std::string_view what) {
  return "this is " + std::string(what) +
         ", not a compiled model; export the PyTorch module with torch.export.export, then "
         "compile it with torch._inductor.aoti_compile_and_package";
}

// Whether `head` has a byte in [low, high] at `index`.
bool ByteWithin(std::string_view head, size_t index, int low, int high) {
  if (index >= head.size()) return false;
  const int byte = static_cast<unsigned char>(head[index]);
  return byte >= low && byte <= high;
}

// A ModelProto opens with field 1, a small version number, and then a field
// that has a length or is the model's version.
bool LooksLikeOnnx(std::string_view head) {
  return head.starts_with('\x08') && ByteWithin(head, 1, 1, 31) && head.size() > 2 &&
         std::string_view("\x12\x1a\x22\x28\x32\x3a\x42").find(head[2]) != std::string_view::npos;
}

}  // namespace

std::string ExplainWrongFile(const ByteSource& bytes) {
  if (bytes.size() == 0) return "the file is empty; copy or compile the model again";
  std::string head(std::min<uint64_t>(bytes.size(), 64), '\0');
  bytes.Read(0, std::as_writable_bytes(std::span(head)));

  if (head.size() < 4) return "the file is truncated; copy or compile the model again";
  if (head.size() > 8 && head.substr(4, 5) == std::string_view("\0\0\0\0{", 5)) {
    return NotCompiled("a safetensors file of weights");
  }
  if (head.starts_with('\x80') && ByteWithin(head, 1, 2, 5)) return NotCompiled(kTorchSave);
  if (LooksLikeOnnx(head)) return NotCompiled("an ONNX model");
  if (head.starts_with("GGUF")) return NotCompiled("a GGUF model");
  if (head.starts_with("\x93NUMPY")) return "this is a NumPy array, not a model; give the .pt2";
  if (head.starts_with("version https://git-lfs")) {
    return "this is a Git LFS pointer, not the model itself; run `git lfs pull`";
  }
  if (head.starts_with("\x1f\x8b")) return "this is a gzip file; decompress it first";
  if (head.starts_with("MZ") || head.starts_with("\xcf\xfa\xed\xfe")) {
    return "this is a Windows or macOS binary; compile the model on Linux";
  }
  return "this is neither a .pt2 package (a zip archive) nor a shared library; make one with "
         "torch._inductor.aoti_compile_and_package";
}

std::string ExplainWrongEntries(std::span<const Member> entries) {
  const auto has = [&](std::string_view suffix) {
    return std::ranges::any_of(entries,
                               [&](const Member& entry) { return entry.name().ends_with(suffix); });
  };
  if (has(".pyd") || has(".dll") || has(".dylib")) {
    return "this package was compiled for Windows or macOS; compile the model on Linux";
  }
  if (has(".cpp")) {
    return "this package holds a model's source but no compiled library; compile it again "
           "without aot_inductor.package_cpp_only";
  }
  if (has("serialized_exported_program.json") || has("models/model.json") ||
      has("_weights_config.json")) {
    return "this is an exported program (torch.export.save) that has not been compiled; load it "
           "with torch.export.load and pass it to torch._inductor.aoti_compile_and_package";
  }
  if (has("constants.pkl")) return NotCompiled("a TorchScript archive");
  if (has("data.pkl")) return NotCompiled(kTorchSave);
  if (has(".npy")) return "this holds NumPy arrays, not a model; give the .pt2";
  if (has(".pt2")) return "this holds a .pt2 file but is not one; give that file itself";
  return "no compiled model is here: expected data/aotinductor/NAME/*.so, as written by "
         "torch._inductor.aoti_compile_and_package";
}

}  // namespace aoti::schemas
