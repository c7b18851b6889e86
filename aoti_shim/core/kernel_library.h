// The heavy libraries that are installed beside this one and loaded on demand.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace aoti::shim {

// Returns the address of `symbol` in the library file `library`, or null if it
// has no such symbol. Loads the library on first use, and keeps it for the life
// of the process. Throws kUnsupported if it cannot be loaded.
void* FindKernelSymbol(const std::string& library, const std::string& symbol);

// Where they are installed, with a slash at the end. Empty if that cannot be told.
const std::string& KernelFolder();

[[noreturn]] void FailOnInterfaceVersion(std::string_view library, int32_t version);

// Calls a library's entry point, which gives its interface if that has this version.
template <typename Interface>
Interface& OpenKernelLibrary(std::string_view library, const char* entry_point, int32_t version) {
  const auto entry = reinterpret_cast<Interface* (*)(int32_t)>(
      FindKernelSymbol(std::string(library), entry_point));
  Interface* const interface = entry != nullptr ? entry(version) : nullptr;
  if (interface == nullptr) FailOnInterfaceVersion(library, version);
  return *interface;
}

}  // namespace aoti::shim
