#include "aoti_shim/link/call_sites.h"

#include <cstdint>

namespace aoti::shim {
namespace {

// DWARF's names for how a number is stored.
constexpr uint8_t kOmitted = 0xFF;
constexpr uint8_t kUleb128 = 0x01;

uintptr_t TakeUleb128(const uint8_t*& bytes) {
  uintptr_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    const uint8_t byte = *bytes++;
    value |= uintptr_t{byte & 0x7FU} << shift;
    if ((byte & 0x80) == 0) return value;
  }
}

}  // namespace

bool ExpectsExceptions(_Unwind_Context* frame) {
  const auto* bytes = static_cast<const uint8_t*>(_Unwind_GetLanguageSpecificData(frame));
  if (bytes == nullptr) return true;
  // GCC and clang give no base for the landing pads, and write the table in ULEB128.
  if (*bytes++ != kOmitted) return true;
  if (*bytes++ != kOmitted) TakeUleb128(bytes);  // Where the caught types are.
  if (*bytes++ != kUleb128) return true;

  const uintptr_t call = _Unwind_GetIP(frame) - 1 - _Unwind_GetRegionStart(frame);
  const uintptr_t table_size = TakeUleb128(bytes);
  for (const uint8_t* const end = bytes + table_size; bytes < end;) {
    const uintptr_t start = TakeUleb128(bytes);
    if (const uintptr_t length = TakeUleb128(bytes); call - start < length) return true;
    TakeUleb128(bytes);  // The landing pad.
    TakeUleb128(bytes);  // The action.
  }
  return false;
}

}  // namespace aoti::shim
