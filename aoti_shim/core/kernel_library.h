// The heavy libraries that are installed beside this one and loaded on demand.
#pragma once

#include <string>

namespace aoti::shim {

// Returns the address of `symbol` in the library file `library`, or null if it
// has no such symbol. Loads the library on first use, and keeps it for the life
// of the process. Throws kUnsupported if it cannot be loaded.
void* FindKernelSymbol(const std::string& library, const std::string& symbol);

}  // namespace aoti::shim
