// Small tools for scanning generated C++. They narrow views and never copy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace aoti {

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }

constexpr bool IsWordChar(char c) {
  return IsDigit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// The offset of `part` in `text`, or npos. Much faster than string_view::find
// where the first letter of `part` is a common one.
size_t Find(std::string_view text, std::string_view part);

inline bool Contains(std::string_view text, std::string_view part) {
  return Find(text, part) != std::string_view::npos;
}

std::string_view Trim(std::string_view text);

// Each of these advances `text` past what it takes, and leaves it alone when
// that is not there. All but SkipPast first skip white space.

bool Consume(std::string_view& text, std::string_view prefix);

// Advances past the first occurrence of `marker`.
bool SkipPast(std::string_view& text, std::string_view marker);

// The next line that is not blank, trimmed; empty at the end.
std::string_view TakeLine(std::string_view& text);

// A run of letters, digits and underscores.
std::string_view TakeWord(std::string_view& text);

// A decimal integer that fits, with an optional minus and L suffixes.
std::optional<int64_t> TakeInteger(std::string_view& text);

// The trimmed items of a list between the two `brackets`: "{a, f(b, c), }" has two.
std::optional<std::vector<std::string_view>> TakeList(std::string_view& text,
                                                      std::string_view brackets = "{}");

// Throws kBadFormat: "expected <what> at `<the start of text>`".
[[noreturn]] void FailExpecting(std::string_view what, std::string_view text);

// Consume and TakeInteger, failing where those would find nothing.
void Expect(std::string_view& text, std::string_view prefix);
int64_t ExpectInteger(std::string_view& text);

}  // namespace aoti
