#include "base/source_text.h"

#include <charconv>
#include <cstring>

#include "base/fail.h"

namespace aoti {
namespace {

constexpr bool IsSpace(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

std::string_view TrimStart(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  return text;
}

}  // namespace

size_t Find(std::string_view text, std::string_view part) {
  if (text.empty()) return std::string_view::npos;
  const auto* found =
      static_cast<const char*>(memmem(text.data(), text.size(), part.data(), part.size()));
  return found != nullptr ? static_cast<size_t>(found - text.data()) : std::string_view::npos;
}

std::string_view Trim(std::string_view text) {
  text = TrimStart(text);
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

bool Consume(std::string_view& text, std::string_view prefix) {
  const std::string_view rest = TrimStart(text);
  if (!rest.starts_with(prefix)) return false;
  text = rest.substr(prefix.size());
  return true;
}

bool SkipPast(std::string_view& text, std::string_view marker) {
  const size_t at = Find(text, marker);
  if (at == std::string_view::npos) return false;
  text.remove_prefix(at + marker.size());
  return true;
}

std::string_view TakeLine(std::string_view& text) {
  text = TrimStart(text);
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(line.size());
  return Trim(line);
}

std::string_view TakeWord(std::string_view& text) {
  const std::string_view rest = TrimStart(text);
  size_t length = 0;
  while (length < rest.size() && IsWordChar(rest[length])) ++length;
  if (length > 0) text = rest.substr(length);
  return rest.substr(0, length);
}

std::optional<int64_t> TakeInteger(std::string_view& text) {
  std::string_view rest = TrimStart(text);
  int64_t value = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
  if (error != std::errc()) return std::nullopt;
  rest.remove_prefix(static_cast<size_t>(end - rest.data()));
  while (rest.starts_with('L')) rest.remove_prefix(1);
  text = rest;
  return value;
}

std::optional<std::vector<std::string_view>> TakeList(std::string_view& text,
                                                      std::string_view brackets) {
  std::string_view rest = text;
  if (!Consume(rest, brackets.substr(0, 1))) return std::nullopt;
  std::vector<std::string_view> items;
  size_t start = 0;
  size_t depth = 0;
  for (size_t i = 0; i < rest.size(); ++i) {
    const char c = rest[i];
    if (c == '(' || c == '{') {
      ++depth;
    } else if (depth > 0) {
      if (c == ')' || c == '}') --depth;
    } else if (c == ',' || c == brackets[1]) {
      const std::string_view item = Trim(rest.substr(start, i - start));
      if (!item.empty() || c == ',') items.push_back(item);
      start = i + 1;
      if (c != ',') {
        text = rest.substr(start);
        return items;
      }
    }
  }
  return std::nullopt;
}

void FailExpecting(std::string_view what, std::string_view text) {
  Fail(ErrorCode::kBadFormat, "expected ", what, " at `", TakeLine(text).substr(0, 80), '`');
}

void Expect(std::string_view& text, std::string_view prefix) {
  if (!Consume(text, prefix)) FailExpecting(Concat('`', prefix, '`'), text);
}

int64_t ExpectInteger(std::string_view& text) {
  const std::optional<int64_t> value = TakeInteger(text);
  if (!value) FailExpecting("an integer", text);
  return *value;
}

}  // namespace aoti
