// Finds a shared library's file as the dynamic linker would, without loading it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/elf/elf.h"

namespace aoti::check {

struct LibraryFile {
  std::string path;
  formats::ElfFile elf;
};

// Where a library asks for its dependencies to be sought.
struct SearchPath {
  std::vector<std::string> rpath;    // Comes first, and passes on to the dependencies.
  std::vector<std::string> runpath;  // Comes after LD_LIBRARY_PATH, and turns `rpath` off.

  // Those of `elf`, which was found through this path. `origin` is its folder,
  // or empty for a model, which is loaded from memory.
  SearchPath Extend(const formats::ElfFile& elf, std::string_view origin) const;
};

// Empty unless `path` holds a shared library for this machine.
std::optional<LibraryFile> ReadLibraryFile(const std::string& path);

std::optional<LibraryFile> SearchForLibrary(std::string_view name, const SearchPath& path);

// The path under which kernel libraries are sought.
SearchPath KernelSearchPath();

}  // namespace aoti::check
