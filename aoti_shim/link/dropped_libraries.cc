#include "aoti_shim/link/dropped_libraries.h"

#include <algorithm>
#include <string_view>

#include "aoti_shim/link/torch_imports.h"

namespace aoti::shim {

DroppedLibraries::DroppedLibraries(const formats::ElfFile& elf,
                                   std::span<const std::string> replaced)
    : dynamic(elf.dynamic().entries),
      symbol_versions(elf.symbol_versions().entries),
      versioned_libraries(elf.versioned_libraries()) {
  const auto is_dropped = [&](std::string_view name) {
    return IsTorchLibrary(name) || std::ranges::count(replaced, name) > 0;
  };
  for (const formats::ElfVersionNeed& need : elf.version_needs()) {
    if (is_dropped(need.library))
      std::ranges::replace(symbol_versions, need.index, uint16_t{VER_NDX_GLOBAL});
  }
  std::vector<formats::ElfVersionedLibrary>& kept = versioned_libraries;
  std::erase_if(
      kept, [&](const auto& library) { return is_dropped(elf.String(library.record.vn_file)); });
  for (size_t i = 0; i < kept.size(); ++i) {
    kept[i].record.vn_next = i + 1 < kept.size() ? kept[i + 1].offset - kept[i].offset : 0;
  }

  std::erase_if(dynamic, [&](const Elf64_Dyn& entry) {
    switch (entry.d_tag) {
      case DT_NEEDED:
        return is_dropped(elf.String(entry.d_un.d_val));
      case DT_VERNEED:
      case DT_VERNEEDNUM:
        return kept.empty();
      case DT_VERSYM:
        return kept.empty() && elf.version_definitions().empty();
      default:
        // With its SONAME, the copy would answer other libraries' requests for the original.
        return entry.d_tag == DT_SONAME;
    }
  });
  for (Elf64_Dyn& entry : dynamic) {
    if (entry.d_tag == DT_VERNEED) {
      entry.d_un.d_ptr += kept.front().offset - elf.versioned_libraries().front().offset;
    }
    if (entry.d_tag == DT_VERNEEDNUM) entry.d_un.d_val = kept.size();
  }
  dynamic.resize(elf.dynamic().entries.size(), Elf64_Dyn{DT_NULL, {}});
}

}  // namespace aoti::shim
