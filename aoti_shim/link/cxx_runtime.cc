#include "aoti_shim/link/cxx_runtime.h"

#include <link.h>

#include <algorithm>
#include <optional>

namespace aoti::shim {
namespace {

// It is not where the runtime is used from its build folder. Unlike dlopen, this cannot fail.
bool IsOwnCxxRuntimeLoaded() {
  const auto is_it = [](dl_phdr_info* library, size_t, void*) {
    return std::string_view(library->dlpi_name).ends_with(kOwnCxxRuntime) ? 1 : 0;
  };
  static const bool is_loaded = dl_iterate_phdr(is_it, nullptr) != 0;
  return is_loaded;
}

std::optional<uint64_t> StringTableOffset(const formats::ElfFile& elf) {
  const std::vector<Elf64_Dyn>& entries = elf.dynamic().entries;
  const auto table = std::ranges::find(entries, DT_STRTAB, &Elf64_Dyn::d_tag);
  if (table == entries.end()) return std::nullopt;
  for (const Elf64_Phdr& segment : elf.segments().entries) {
    const uint64_t into = table->d_un.d_ptr - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && into < segment.p_filesz) return segment.p_offset + into;
  }
  return std::nullopt;
}

}  // namespace

std::string_view LibraryInPlaceOf(std::string_view name) {
  return name == kCxxRuntime && IsOwnCxxRuntimeLoaded() ? kOwnCxxRuntime : name;
}

std::vector<uint64_t> FindCxxRuntimeNames(const formats::ElfFile& elf) {
  const std::optional<uint64_t> table = StringTableOffset(elf);
  if (!table) return {};
  std::vector<std::string_view> names = elf.DynamicStrings(DT_NEEDED);
  for (const formats::ElfVersionNeed& need : elf.version_needs()) names.push_back(need.library);
  std::vector<uint64_t> offsets;
  for (const std::string_view name : names) {
    if (name == kCxxRuntime) offsets.push_back(*table + (name.data() - elf.String(0).data()));
  }
  return offsets;
}

}  // namespace aoti::shim
