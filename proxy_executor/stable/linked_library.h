// Loads an op library that was linked against PyTorch, without PyTorch.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "aoti_shim/link/library_image.h"
#include "aoti_shim/link/private_library.h"
#include "formats/archive/member.h"
#include "formats/elf/elf.h"
#include "proxy_executor/stable/registration.h"

namespace aoti::proxy::stable {

struct LinkedLibrary {
  std::string path;  // Where it was first found.
  std::shared_ptr<const shim::LibraryImage> image;
  std::unique_ptr<const shim::PrivateLibrary> code;
  Registrations registrations;
  // The libraries that it needs and that were linked against PyTorch too.
  std::vector<const LinkedLibrary*> dependencies;
};

// Whether a library needs one of PyTorch's libraries or functions.
bool UsesTorch(const formats::ElfFile& elf);

// Throws kUnsupported, naming some, if a library imports libtorch's C++ symbols.
void CheckUsesCAbiOnly(const formats::ElfFile& elf);

// Loads the library in `file`, whose name is its path, unless one with the same
// bytes has been loaded. The result lasts as long as the process. Thread-safe.
const LinkedLibrary* LinkLibrary(const formats::Member& file, formats::ElfFile elf);

}  // namespace aoti::proxy::stable
