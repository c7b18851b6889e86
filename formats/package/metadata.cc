#include "formats/package/metadata.h"

#include <cstdint>

#include "base/fail.h"
#include "base/json_document.h"

namespace aoti::formats {
namespace {

constexpr uint64_t kMaxMetadataBytes = uint64_t{16} << 20;

}  // namespace

ModelMetadata ReadMetadata(const Member& file) {
  const JsonDocument document(file.ReadAll(kMaxMetadataBytes));
  const nlohmann::json& json = document.root();
  if (!json.is_object()) {
    Fail(ErrorCode::kBadFormat, file.name(), ": expected a JSON object; the file is damaged",
         document.error().empty() ? "" : ": ", document.error().substr(0, 200));
  }
  const auto field = [&](const char* key) {
    const auto found = json.find(key);
    return found != json.end() && found->is_string() ? found->get<std::string>() : std::string();
  };
  ModelMetadata metadata{.device = field("AOTI_DEVICE_KEY"),
                         .platform = field("AOTI_PLATFORM"),
                         .machine = field("AOTI_MACHINE"),
                         .cpu_isa = field("AOTI_CPU_ISA"),
                         .compute_capability = field("AOTI_COMPUTE_CAPABILITY")};
  for (const auto& [key, value] : json.items()) {
    metadata.entries[key] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return metadata;
}

}  // namespace aoti::formats
