#include "abi_check/x86/x86_code.h"

#include <cstddef>
#include <cstring>
#include <string_view>

namespace aoti::check {
namespace {

constexpr uint8_t kEvex = 0x62;

// What follows each opcode, a row for each high nibble:
//   .  nothing    m  ModRM    b, w, e, d, o  1, 2, 3, 4 or 8 bytes    z  2 or 4    v  2, 4 or 8
//   B, Z  ModRM, then as b or z    g, G  the same for TEST, and otherwise as m
//   p, r  it is a prefix, or REX    V  a vector prefix    >  another opcode    x  it is invalid
constexpr std::string_view kOneByteForms =
    "mmmmbzxxmmmmbzx>"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzpxmmmmbzpx"
    "mmmmbzpxmmmmbzpx"
    "rrrrrrrrrrrrrrrr"
    "................"
    "xxVmppppzZbB...."
    "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm"
    "..........x....."
    "oooo....bz......"
    "bbbbbbbbvvvvvvvv"
    "BBw.VVBZe.w..bx."
    "mmmmxxx.mmmmmmmm"
    "bbbbbbbbddxb...."
    "p.pp..gG......mm";

// The opcodes after 0F.
constexpr std::string_view kTwoByteForms =
    "mmmmx.....x.xmxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmxxxxmmmmmmmm"
    "......x.>x>xxxxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "BBBBmmm.mmmmmmmm"
    "dddddddddddddddd"
    "mmmmmmmmmmmmmmmm"
    "...mBmxx...mBmmm"
    "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm";

static_assert(kOneByteForms.size() == 256 && kTwoByteForms.size() == 256);

// Finds where instructions end, and nothing else about them.
class Walker {
 public:
  explicit Walker(std::span<const uint8_t> code) : code_(code) {}

  bool FindsEvex() {
    while (at_ < code_.size()) {
      if (!SkipInstruction()) return false;
    }
    return saw_evex_ && at_ == code_.size();
  }

 private:
  uint8_t Peek() const { return at_ < code_.size() ? code_[at_] : 0; }

  uint8_t Take() {
    const uint8_t byte = Peek();
    ++at_;
    return byte;
  }

  // Takes the rest of a VEX or EVEX prefix and the opcode, and returns the latter's form.
  char TakeVectorOpcode(uint8_t prefix) {
    constexpr uint8_t kShortVex = 0xC5;
    const int map = prefix == kShortVex ? 1 : Peek() & 7;
    at_ += prefix == kShortVex ? 1 : 2;
    if (prefix == kEvex) {
      ++at_;
      saw_evex_ = true;
    }
    const uint8_t opcode = Take();
    if (map == 1) return kTwoByteForms[opcode];
    return map == 3 ? 'B' : 'm';
  }

  char TakeEscapedOpcode() {
    const uint8_t opcode = Take();
    if (kTwoByteForms[opcode] != '>') return kTwoByteForms[opcode];
    ++at_;
    return opcode == 0x3A ? 'B' : 'm';
  }

  void SkipModRm() {
    const uint8_t modrm = Take();
    const int mode = modrm >> 6;
    if (mode == 3) return;
    const int base = (modrm & 7) == 4 ? Take() & 7 : modrm & 7;
    if (mode == 1) at_ += 1;
    if (mode == 2 || (mode == 0 && base == 5)) at_ += 4;
  }

  bool SkipInstruction() {
    bool narrow = false;
    bool wide = false;
    uint8_t opcode = Take();
    for (; kOneByteForms[opcode] == 'p' || kOneByteForms[opcode] == 'r'; opcode = Take()) {
      narrow |= opcode == 0x66;
      wide = (opcode & 0xF8) == 0x48;
    }
    char form = kOneByteForms[opcode];
    if (form == 'V') form = TakeVectorOpcode(opcode);
    if (form == '>' && opcode == 0x0F) form = TakeEscapedOpcode();
    if ((form == 'g' || form == 'G') && (Peek() & 0x30) != 0) form = 'm';
    if (std::string_view("mBZgG").find(form) != std::string_view::npos) SkipModRm();

    const size_t word = narrow && !wide ? 2 : 4;
    switch (form) {
      case '.':
      case 'm':
        break;
      case 'b':
      case 'B':
      case 'g':
        at_ += 1;
        break;
      case 'w':
        at_ += 2;
        break;
      case 'e':
        at_ += 3;
        break;
      case 'd':
        at_ += 4;
        break;
      case 'o':
        at_ += 8;
        break;
      case 'z':
      case 'Z':
      case 'G':
        at_ += word;
        break;
      case 'v':
        at_ += wide ? 8 : word;
        break;
      default:
        return false;
    }
    return true;
  }

  std::span<const uint8_t> code_;
  size_t at_ = 0;
  bool saw_evex_ = false;
};

// Far quicker than a walk, and false for most code that has no such instruction.
bool HasBytesOfEvex(std::span<const uint8_t> code) {
  constexpr size_t kShortest = 6;
  while (code.size() >= kShortest) {
    const auto* found =
        static_cast<const uint8_t*>(std::memchr(code.data(), kEvex, code.size() - kShortest + 1));
    if (found == nullptr) break;
    if ((found[1] & 8) == 0 && (found[1] & 7) != 0 && (found[2] & 4) != 0) return true;
    code = code.subspan(static_cast<size_t>(found - code.data()) + 1);
  }
  return false;
}

}  // namespace

bool HasAvx512Instruction(std::span<const uint8_t> code) {
  return HasBytesOfEvex(code) && Walker(code).FindsEvex();
}

}  // namespace aoti::check
