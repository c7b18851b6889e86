#include "formats/archive/wrong_file.h"

#include <algorithm>
#include <cctype>
#include <string_view>

#include "base/fail.h"

namespace aoti::formats {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kCompile =
    "export the PyTorch module with torch.export.export, then compile it with "
    "torch._inductor.aoti_compile_and_package";
constexpr std::string_view kSave =
    "save the tensors with numpy.save or safetensors.torch.save_file";
constexpr std::string_view kGiveModel = "give the .pt2 as the model, and this file as an input";

// What a file is, and the remedy where each kind was wanted.
struct Content {
  std::string_view what;
  std::string_view for_model = kCompile;
  std::string_view for_tensors = kSave;
};

constexpr Content kPickle = {"a pickle or torch.save checkpoint"};

Content EitherWay(std::string_view what, std::string_view remedy) { return {what, remedy, remedy}; }

// Whether `head` has a byte in [low, high] at `index`.
bool ByteWithin(std::string_view head, size_t index, int low, int high) {
  if (index >= head.size()) return false;
  const int byte = static_cast<unsigned char>(head[index]);
  return byte >= low && byte <= high;
}

bool HasAt(std::string_view head, size_t offset, std::string_view magic) {
  return head.size() > offset && head.substr(offset).starts_with(magic);
}

// A ModelProto opens with field 1, a small version number, and then a field
// that has a length or is the model's version.
bool LooksLikeOnnx(std::string_view head) {
  return head.starts_with('\x08') && ByteWithin(head, 1, 1, 31) && head.size() > 2 &&
         std::string_view("\x12\x1a\x22\x28\x32\x3a\x42").find(head[2]) != std::string_view::npos;
}

bool IsStartOfMagic(std::string_view head) {
  return "PK\3\4"sv.starts_with(head) || "\177ELF"sv.starts_with(head) ||
         "\x93NUMPY"sv.starts_with(head);
}

Content Identify(std::string_view head) {
  if (head.empty()) return EitherWay("an empty file", "copy or create it again");
  if (IsStartOfMagic(head)) return EitherWay("a truncated file", "copy or create it again");
  if (HasAt(head, 4, "\0\0\0\0{"sv)) return {"a safetensors file", kGiveModel};
  if (head.starts_with("\x93NUMPY")) return {"a NumPy array", kGiveModel};
  if (head.starts_with('\x80') && ByteWithin(head, 1, 2, 5)) return kPickle;
  if (LooksLikeOnnx(head)) return {"an ONNX model"};
  if (head.starts_with("GGUF")) return {"a GGUF model"};
  if (head.starts_with("\177ELF")) return {"a program or a shared library"};
  if (head.starts_with("version https://git-lfs")) {
    return EitherWay("a Git LFS pointer", "run `git lfs pull`");
  }
  if (HasAt(head, 257, "ustar")) return EitherWay("a tar archive", "unpack it first");
  for (const std::string_view magic :
       {"\x1f\x8b"sv, "BZh"sv, "\3757zXZ"sv, "\x28\xb5\x2f\xfd"sv, "7z\xbc\xaf"sv}) {
    if (head.starts_with(magic)) {
      return EitherWay("a gzip, bzip2, xz, zstd or 7z file", "decompress it first");
    }
  }
  if (head.starts_with("MZ") || head.starts_with("\xcf\xfa\xed\xfe")) {
    return {"a Windows or macOS binary", "compile the model on Linux"};
  }
  if (head.starts_with("\x89PNG") || head.starts_with("\xff\xd8\xff")) {
    return {.what = "an image", .for_tensors = "decode it and save its pixels with numpy.save"};
  }
  const auto is_text = [](unsigned char c) { return std::isprint(c) != 0 || std::isspace(c) != 0; };
  if (std::ranges::all_of(head, is_text)) return {"text"};
  return EitherWay("unrecognised, truncated or damaged data", "check the path, or copy it again");
}

Content Identify(std::span<const Member> entries) {
  const auto has = [&](std::string_view suffix, std::string_view folder = "") {
    return std::ranges::any_of(entries, [&](const Member& entry) {
      return entry.name().ends_with(suffix) && entry.name().find(folder) != std::string::npos;
    });
  };
  constexpr Content kSourceOnly = {"a package with a model's source but no compiled library",
                                   "compile it again without aot_inductor.package_cpp_only"};
  if (has(".so", "aotinductor")) {
    return {.what = "a compiled model", .for_tensors = "give it as the model, not as an input"};
  }
  if (has(".pyd") || has(".dll") || has(".dylib")) {
    return {"a package compiled for Windows or macOS", "compile the model on Linux"};
  }
  if (has(".cpp", "aotinductor")) return kSourceOnly;
  if (has("serialized_exported_program.json") || has("models/model.json") ||
      has("_weights_config.json")) {
    return {"an exported program (torch.export.save) that has not been compiled",
            "load it with torch.export.load and pass it to "
            "torch._inductor.aoti_compile_and_package"};
  }
  if (has("constants.pkl")) return {"a TorchScript archive"};
  if (has("data.pkl")) return kPickle;
  if (has(".cpp")) return kSourceOnly;
  if (has(".pt2")) return {"an archive or folder that holds a .pt2 file", "give that file itself"};
  if (has(".npy")) return {"NumPy arrays", kGiveModel};
  return {"an archive or folder of other files",
          "no compiled model is here: torch._inductor.aoti_compile_and_package writes "
          "data/aotinductor/NAME/*.so"};
}

std::string Explain(const Content& content, Wanted wanted) {
  const bool model = wanted == Wanted::kModel;
  return Concat("expected ",
                model ? "a compiled model (.pt2 or .so)" : "a .npy, .npz or .safetensors file",
                ", found ", content.what, "; ", model ? content.for_model : content.for_tensors);
}

}  // namespace

std::string ExplainWrongFile(const ByteSource& bytes, Wanted wanted) {
  std::string head(std::min<uint64_t>(bytes.size(), 512), '\0');
  bytes.Read(0, std::as_writable_bytes(std::span(head)));
  return Explain(Identify(head), wanted);
}

std::string ExplainWrongEntries(std::span<const Member> entries, Wanted wanted) {
  return Explain(Identify(entries), wanted);
}

}  // namespace aoti::formats
