#include "formats/tensors/text.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "base/fail.h"
#include "formats/tensors/elements.h"

namespace aoti::io {
namespace {

bool IsPrintable(uint32_t code) {
  const auto within = [code](uint32_t first, uint32_t last) {
    return first <= code && code <= last;
  };
  const bool is_control = code < 0x20 || within(0x7f, 0x9f);
  const bool reorders_text = within(0x2028, 0x202e) || within(0x2066, 0x2069);
  return !is_control && !reorders_text && !within(0xd800, 0xdfff) && code <= 0x10ffff;
}

// The length of the UTF-8 character that starts `text`, or 0 if it is unsafe.
size_t PrintableLength(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<size_t>(std::countl_one(lead));
  if (length == 0) return IsPrintable(lead) ? 1 : 0;
  if (length == 1 || length > std::min<size_t>(4, text.size())) return 0;
  uint32_t code = lead & (0x7fU >> length);
  for (const char letter : text.substr(1, length - 1)) {
    const auto byte = static_cast<unsigned char>(letter);
    if (std::countl_one(byte) != 1) return 0;
    code = (code << 6) | (byte & 0x3fU);
  }
  constexpr std::array<uint32_t, 5> kSmallestOfLength = {0, 0, 0x80, 0x800, 0x10000};
  return code >= kSmallestOfLength[length] && IsPrintable(code) ? length : 0;
}

}  // namespace

std::string Printable(std::string_view text) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::string out;
  while (!text.empty()) {
    const size_t length = PrintableLength(text);
    if (length > 0) {
      out += text.substr(0, length);
    } else {
      const auto byte = static_cast<unsigned char>(text.front());
      out += Concat("\\x", kHexDigits[byte / 16], kHexDigits[byte % 16]);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return out;
}

std::string FormatSeconds(double seconds) {
  constexpr std::array kUnits = {" s", " ms", " us", " ns"};
  size_t unit = 0;
  // What would round to 1000 at three digits stays in the larger unit.
  for (; seconds < 0.9995 && unit + 1 < kUnits.size(); ++unit) seconds *= 1000;
  return FormatNumber(seconds, 3) + kUnits[unit];
}

}  // namespace aoti::io
