#include "aoti_runner/io/npz.h"

#include <miniz/miniz.h>

#include <algorithm>
#include <cstddef>
#include <memory>

#include "aoti_runner/io/npy.h"
#include "schemas/fail.h"
#include "schemas/zip.h"

namespace aoti::io {
namespace {

constexpr std::string_view kSuffix = ".npy";
constexpr uint64_t kMaxDeflateRatio = 1032;

std::shared_ptr<const schemas::ByteSource> SourceOf(std::string_view bytes) {
  return schemas::ViewMemory(std::as_bytes(std::span(bytes)));
}

// PyTorch's own files are zips too.
void RejectPyTorchArchive(const std::vector<schemas::Member>& members) {
  const auto holds = [&](std::string_view part) {
    return std::ranges::any_of(members, [&](const schemas::Member& member) {
      return member.name().find(part) != std::string::npos;
    });
  };
  if (holds("data/aotinductor/")) {
    Fail(ErrorCode::kBadFormat, "expected tensors, found a compiled model");
  }
  if (holds("/data.pkl")) {
    Fail(ErrorCode::kUnsupported,
         "expected tensors, found a pickle from torch.save; use safetensors.torch.save_file");
  }
}

}  // namespace

bool LooksLikeNpz(std::string_view bytes) { return schemas::LooksLikeZip(*SourceOf(bytes)); }

std::vector<NamedTensor> DecodeNpz(std::string_view bytes) {
  const std::vector<schemas::Member> members = schemas::ReadZip(SourceOf(bytes));
  RejectPyTorchArchive(members);
  std::vector<NamedTensor> tensors;
  for (const schemas::Member& member : members) {
    std::string name = member.name();
    if (name.ends_with(kSuffix)) name.resize(name.size() - kSuffix.size());
    const std::string array = member.ReadAll(bytes.size() * kMaxDeflateRatio);
    try {
      tensors.push_back({name, DecodeNpy(array)});
    } catch (...) {
      RethrowWithContext(name);
    }
  }
  return tensors;
}

std::string EncodeNpz(std::span<const NamedView> tensors) {
  mz_zip_archive zip{};
  const auto check = [&zip](mz_bool succeeded) {
    if (succeeded == MZ_FALSE) {
      Fail(ErrorCode::kSystem, mz_zip_get_error_string(mz_zip_get_last_error(&zip)));
    }
  };
  check(mz_zip_writer_init_heap(&zip, 0, 0));
  const std::unique_ptr<mz_zip_archive, mz_bool (*)(mz_zip_archive*)> writer(&zip,
                                                                             mz_zip_writer_end);
  for (const auto& [name, tensor] : tensors) {
    const std::string array = EncodeNpy(tensor);
    check(mz_zip_writer_add_mem(&zip, Concat(name, kSuffix).c_str(), array.data(), array.size(),
                                MZ_NO_COMPRESSION));
  }
  void* archive = nullptr;
  size_t size = 0;
  check(mz_zip_writer_finalize_heap_archive(&zip, &archive, &size));
  const std::unique_ptr<void, void (*)(void*)> owner(archive, mz_free);
  return {static_cast<const char*>(archive), size};
}

}  // namespace aoti::io
