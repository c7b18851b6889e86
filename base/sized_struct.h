#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>

#include "base/fail.h"

namespace aoti {

// Throws unless a struct that starts with `struct_size` has a plausible one.
inline void CheckStructSize(size_t size, std::string_view name) {
  constexpr size_t kImplausibleSize = 4096;
  if (size >= sizeof(size_t) && size < kImplausibleSize) return;
  Fail(ErrorCode::kInvalidArgument, name, ".struct_size is ", size, "; set it to sizeof(", name,
       ")");
}

// Reads a struct that starts with `struct_size`, from a caller whose headers may
// be older or newer than ours. Fields that the caller lacks read as zero, as do
// all for null. Fields that we lack must be zero, or a request would be ignored.
template <typename Struct>
Struct ReadSizedStruct(const Struct* given, std::string_view name) {
  if (given == nullptr) return {};
  const size_t size = given->struct_size;
  if (size == sizeof(Struct)) [[likely]]
    return *given;
  CheckStructSize(size, name);
  const std::span bytes(reinterpret_cast<const std::byte*>(given), size);
  const size_t known = std::min(size, sizeof(Struct));
  if (std::ranges::any_of(bytes.subspan(known), [](std::byte b) { return b != std::byte{}; })) {
    Fail(ErrorCode::kUnsupported, name,
         " sets a field that is newer than this library; upgrade it");
  }
  Struct result{};
  std::memcpy(&result, given, known);
  return result;
}

// Fills in as much of such a struct as its caller has, unless it is null. Fields
// that we lack become zero. Its size must have passed CheckStructSize.
template <typename Struct>
void WriteSizedStruct(Struct* out, Struct value) noexcept {
  if (out == nullptr) return;
  const size_t size = value.struct_size = out->struct_size;
  std::memset(out, 0, size);
  std::memcpy(out, &value, std::min(size, sizeof(Struct)));
}

}  // namespace aoti
