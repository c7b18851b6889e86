// Which versions of PyTorch's stable ABI this runtime implements.
#pragma once

#include <cstdint>

namespace aoti::proxy::stable {

// The newest, 2.16.0: the major version in the top byte, and the minor one in the next.
inline constexpr uint64_t kAbiVersion = uint64_t{2} << 56 | uint64_t{16} << 48;

// A library's target is the oldest PyTorch that it runs on, and decides how it encodes values.
// Throws kUnsupported for one that is newer than kAbiVersion.
void CheckTargetVersion(uint64_t target);

}  // namespace aoti::proxy::stable
