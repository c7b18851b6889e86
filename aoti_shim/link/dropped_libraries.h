// The edits after which a library no longer needs some others.
#pragma once

#include <elf.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "formats/elf/elf.h"

namespace aoti::shim {

// New contents for tables of `elf`, each as long as the old. PyTorch's libraries go, and those in
// `replaced`. So do the symbol versions that it needs of them, or the system's loader would abort.
struct DroppedLibraries {
  DroppedLibraries(const formats::ElfFile& elf, std::span<const std::string> replaced);

  std::vector<Elf64_Dyn> dynamic;
  std::vector<uint16_t> symbol_versions;
  std::vector<formats::ElfVersionedLibrary> versioned_libraries;  // Those that stay, linked anew.
};

}  // namespace aoti::shim
