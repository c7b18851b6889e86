#include "aoti_runner/session/state_file.h"

#include <libdeflate.h>

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/dlpack.h"
#include "aoti_shim/threads/parallel.h"
#include "base/byte_source.h"
#include "base/fail.h"
#include "formats/tensors/dense.h"
#include "formats/tensors/file.h"
#include "formats/tensors/safetensors.h"

namespace aoti::runner {
namespace {

constexpr const char* kVersionKey = "aoti_state_version";
constexpr const char* kVersion = "1";

uint32_t Extend(uint32_t checksum, std::string_view bytes) {
  return bytes.empty() ? checksum : libdeflate_crc32(checksum, bytes.data(), bytes.size());
}

// Contiguous tensors, by name.
using Tensors = std::map<std::string, Tensor>;

std::string ChecksumOf(const Tensors& tensors, io::SafetensorsMetadata& metadata) {
  uint32_t checksum = 0;
  for (const char* key : {"code", "weights", "random"}) checksum = Extend(checksum, metadata[key]);
  for (const auto& [name, tensor] : tensors) {
    checksum = Extend(Extend(checksum, name), io::BytesOf(tensor));
  }
  return Concat(checksum);
}

io::SafetensorsMetadata ReadMetadata(const ByteSource& file, StateOwner owner) {
  std::string start(std::min<uint64_t>(file.size(), 16), '\0');
  file.Read(0, std::as_writable_bytes(std::span(start)));
  io::SafetensorsMetadata metadata;
  if (io::LooksLikeSafetensors(start)) metadata = io::ReadSafetensorsMetadata(file);
  if (!metadata.contains(kVersionKey)) {
    Fail(ErrorCode::kBadFormat,
         "expected the state that a session saved; this file is something "
         "else, or damaged");
  }
  if (metadata[kVersionKey] != kVersion) {
    Fail(ErrorCode::kUnsupported, "this state is of version ", metadata[kVersionKey].substr(0, 20),
         ", and this aoti-runner reads ", kVersion, "; update aoti-runner");
  }
  if (metadata["code"] != Concat(owner.code)) {
    Fail(ErrorCode::kInvalidArgument, "this state is from another model or package");
  }
  if (metadata["weights"] != Concat(owner.weights)) {
    Fail(ErrorCode::kInvalidArgument, "this state is from a model with other weights");
  }
  return metadata;
}

}  // namespace

// A line for each weight, in a form that does not depend on how the package stores it.
StateOwner OwnerOf(uint32_t code_checksum, const Weights& weights) {
  std::set<std::string> lines;
  for (const Weight& weight : weights.list) {
    if (weight.is_written) continue;
    lines.insert(Concat(weight.model, ' ', weight.name, ' ', weight.checksum, '\n'));
  }
  return {code_checksum, Extend(0, Join(lines, ""))};
}

void WriteStateFile(const std::string& path, StateOwner owner, std::span<const NamedBuffer> buffers,
                    const std::string& random) {
  io::CheckReplaceable(path);
  Tensors tensors;
  std::vector<io::NamedView> views;
  for (const auto& [name, value] : buffers) {
    const auto saved = tensors.emplace(name, shim::ExportToDLPack(DenseOnHost(value))).first;
    views.push_back({name, saved->second});
  }
  io::SafetensorsMetadata metadata = {{kVersionKey, kVersion},
                                      {"code", Concat(owner.code)},
                                      {"weights", Concat(owner.weights)},
                                      {"random", random}};
  metadata["checksum"] = ChecksumOf(tensors, metadata);
  io::ReplaceFile(path, io::EncodeSafetensors(views, metadata));
}

std::string ReadStateFile(const std::string& path, StateOwner owner,
                          std::span<const NamedBuffer> buffers) {
  const std::shared_ptr<const ByteSource> file = OpenFile(path);
  io::SafetensorsMetadata metadata = ReadMetadata(*file, owner);
  Tensors tensors;
  for (io::NamedTensor& each : io::ReadSafetensors(*file)) {
    tensors.emplace(each.name, std::move(each.tensor));
  }
  if (metadata["checksum"] != ChecksumOf(tensors, metadata)) {
    Fail(ErrorCode::kBadFormat, "checksum mismatch; the file is damaged, or was edited");
  }
  // Unless a buffer is dense, two threads might write to one address.
  const shim::ThreadCountScope threads(1);
  for (const auto& [name, value] : buffers) {
    const auto saved = tensors.find(name);
    if (saved == tensors.end()) Fail(ErrorCode::kInvalidArgument, "this state lacks ", name);
    const shim::Tensor source = shim::BorrowFromDLPack(saved->second.dlpack());
    if (source.dtype() != value.dtype() || source.sizes() != value.sizes()) {
      Fail(ErrorCode::kInvalidArgument, name, ": expected ", value, ", found ", source);
    }
    shim::CopyElements(value, source);
  }
  return metadata["random"];
}

}  // namespace aoti::runner
