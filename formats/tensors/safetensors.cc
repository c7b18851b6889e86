#include "formats/tensors/safetensors.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "base/fail.h"
#include "base/json_document.h"
#include "formats/tensors/dense.h"
#include "formats/tensors/dtype_codes.h"

namespace aoti::io {
namespace {

using nlohmann::json;

constexpr size_t kLengthWidth = 8;
constexpr size_t kDataAlignment = 8;
constexpr size_t kMaxHeaderBytes = 100'000'000;  // As the format's own library has it.
constexpr std::string_view kMetadataKey = "__metadata__";

struct Entry {
  std::string name;
  DType dtype;
  std::vector<int64_t> shape;
  size_t begin;  // Offsets from the end of the header.
  size_t end;
};

std::vector<int64_t> Counts(const json& entry, const char* key) {
  const auto list = entry.find(key);
  const auto is_count = [](const json& item) {
    return item.is_number_unsigned() && item.get<int64_t>() >= 0;
  };
  if (list == entry.end() || !list->is_array() ||
      !std::all_of(list->begin(), list->end(), is_count)) {
    Fail(ErrorCode::kBadFormat, "expected \"", key, "\" to be a list of non-negative integers");
  }
  return list->get<std::vector<int64_t>>();
}

Entry ParseEntry(const std::string& name, const json& entry, size_t data_size) {
  const auto code = entry.find("dtype");
  if (code == entry.end() || !code->is_string()) {
    Fail(ErrorCode::kBadFormat, "expected \"dtype\" to be a string");
  }
  const auto& spelled = code->get_ref<const std::string&>();
  const std::optional<DType> dtype = DTypeFromCode(DTypeSpelling::kSafetensors, spelled);
  if (!dtype) Fail(ErrorCode::kUnsupported, "dtype ", spelled, " is not supported");

  const std::vector<int64_t> offsets = Counts(entry, "data_offsets");
  if (offsets.size() != 2 || offsets[0] > offsets[1]) {
    Fail(ErrorCode::kBadFormat, "expected \"data_offsets\" to be [begin, end], found ", offsets);
  }
  if (std::cmp_greater(offsets[1], data_size)) {
    Fail(ErrorCode::kBadFormat, "truncated: it ends at byte ", offsets[1], " of ", data_size);
  }
  return {name, *dtype, Counts(entry, "shape"), static_cast<size_t>(offsets[0]),
          static_cast<size_t>(offsets[1])};
}

std::string ReadHeader(const ByteSource& file) {
  uint64_t size = 0;
  file.Read(0, std::as_writable_bytes(std::span(&size, 1)));
  if (size > file.size() - kLengthWidth) {
    Fail(ErrorCode::kBadFormat, "truncated in its safetensors header");
  }
  if (size > kMaxHeaderBytes) {
    Fail(ErrorCode::kBadFormat, "expected a safetensors header of at most ", kMaxHeaderBytes,
         " bytes, found ", size);
  }
  std::string header(size, '\0');
  file.Read(kLengthWidth, std::as_writable_bytes(std::span(header)));
  return header;
}

const json& TableOf(const JsonDocument& document) {
  if (!document.root().is_object()) {
    Fail(ErrorCode::kBadFormat,
         "damaged safetensors header: expected a JSON object: ", document.error().substr(0, 200));
  }
  return document.root();
}

// Sorted by offset. No two overlap, so together they are no larger than the file.
std::vector<Entry> ParseHeader(std::string_view text, size_t data_size) {
  const JsonDocument document(text);
  std::vector<Entry> entries;
  for (const auto& [name, entry] : TableOf(document).items()) {
    if (name == kMetadataKey) continue;
    try {
      entries.push_back(ParseEntry(name, entry, data_size));
    } catch (...) {
      RethrowWithContext(name);
    }
  }
  std::ranges::stable_sort(entries, {}, [](const Entry& e) { return std::pair(e.begin, e.end); });
  for (size_t i = 1; i < entries.size(); ++i) {
    if (entries[i].begin < entries[i - 1].end) {
      Fail(ErrorCode::kBadFormat, "damaged safetensors header: ", entries[i - 1].name, " and ",
           entries[i].name, " overlap");
    }
  }
  return entries;
}

}  // namespace

bool LooksLikeSafetensors(std::string_view bytes) {
  // The format has no magic number, but no header is near 4 GiB long.
  return bytes.size() > kLengthWidth && bytes[kLengthWidth] == '{' &&
         ReadLittleEndian(bytes.substr(0, kLengthWidth)) <= UINT32_MAX;
}

std::vector<NamedTensor> ReadSafetensors(const ByteSource& file) {
  const std::string header = ReadHeader(file);
  const uint64_t data_offset = kLengthWidth + header.size();

  std::vector<NamedTensor> tensors;
  for (const Entry& entry : ParseHeader(header, file.size() - data_offset)) {
    try {
      Tensor tensor = TensorForBytes(entry.dtype, entry.shape, entry.end - entry.begin);
      file.Read(data_offset + entry.begin, WritableBytesOf(tensor));
      NormalizeBools(tensor);
      tensors.push_back({entry.name, std::move(tensor)});
    } catch (...) {
      RethrowWithContext(entry.name);
    }
  }
  return tensors;
}

SafetensorsMetadata ReadSafetensorsMetadata(const ByteSource& file) {
  const JsonDocument document(ReadHeader(file));
  const json& header = TableOf(document);
  const auto entries = header.find(kMetadataKey);
  SafetensorsMetadata metadata;
  if (entries == header.end() || !entries->is_object()) return metadata;
  for (const auto& [key, value] : entries->items()) {
    if (value.is_string()) metadata.emplace(key, value.get<std::string>());
  }
  return metadata;
}

std::string EncodeSafetensors(std::span<const NamedView> tensors,
                              const SafetensorsMetadata& metadata) {
  // The format allows no padding, so only the widest-first order aligns every tensor.
  std::vector<NamedView> ordered(tensors.begin(), tensors.end());
  std::ranges::stable_sort(ordered, std::greater(),
                           [](const NamedView& view) { return ElementSize(view.tensor.dtype()); });

  json header = json::object();
  for (const auto& [key, value] : metadata) header[kMetadataKey][key] = value;
  size_t offset = 0;
  for (const auto& [name, tensor] : ordered) {
    if (name == kMetadataKey) Fail(ErrorCode::kInvalidArgument, "the name ", name, " is reserved");
    const size_t end = offset + ByteCount(tensor.dtype(), tensor.sizes());
    json& entry = header[name];
    entry["dtype"] = CodeOf(DTypeSpelling::kSafetensors, tensor.dtype());
    entry["shape"] = tensor.sizes().ToVector();
    entry["data_offsets"] = {offset, end};
    offset = end;
  }
  std::string text = header.dump();
  while (text.size() % kDataAlignment != 0) text += ' ';

  std::string bytes = LittleEndian(text.size(), kLengthWidth) + text;
  bytes.reserve(bytes.size() + offset);
  for (const NamedView& view : ordered) bytes += BytesOf(Dense(view.tensor));
  return bytes;
}

}  // namespace aoti::io
