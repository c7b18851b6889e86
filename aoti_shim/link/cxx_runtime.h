// An installation's own libstdc++ goes by another name, so that it can be loaded beside an older
// one that the host has. Libraries that we link are pointed at it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/elf/elf.h"

namespace aoti::shim {

// Of one length, so that either can be written over the other. The second is in the top BUILD file
// too.
inline constexpr std::string_view kCxxRuntime = "libstdc++.so.6";
inline constexpr std::string_view kOwnCxxRuntime = "libaoti++.so.6";
static_assert(kCxxRuntime.size() == kOwnCxxRuntime.size());

// The library that a model gets when it asks for `name`.
std::string_view LibraryInPlaceOf(std::string_view name);

// Where in its file `elf` names the C++ runtime as a library that it needs.
std::vector<uint64_t> FindCxxRuntimeNames(const formats::ElfFile& elf);

}  // namespace aoti::shim
