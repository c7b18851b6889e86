#include "formats/bounds/tokens.h"

#include <algorithm>
#include <utility>

#include "base/source_text.h"

namespace aoti::formats::bounds {
namespace {

size_t NumberLength(std::string_view text) {
  size_t length = 1;
  for (; length < text.size(); ++length) {
    const char c = text[length];
    const bool signs_exponent = (c == '-' || c == '+') && text[length - 1] == 'e';
    if (!IsWordChar(c) && c != '.' && !signs_exponent) break;
  }
  return length;
}

size_t StringLength(std::string_view text) {
  size_t length = 1;
  while (length < text.size() && text[length] != text.front()) {
    length += text[length] == '\\' ? 2 : 1;
  }
  return std::min(length + 1, text.size());
}

// ">>" is two tokens, as it may close two templates.
bool IsPair(char first, char second) {
  if (second == '=') return std::string_view("<>=!+-*/%&|^").find(first) != std::string_view::npos;
  if (first == '-' && second == '>') return true;
  return first == second && std::string_view(":&|+-<").find(first) != std::string_view::npos;
}

size_t TokenLength(std::string_view text) {
  if (text.empty()) return 0;
  const char first = text.front();
  if (IsDigit(first)) return NumberLength(text);
  if (IsWordChar(first)) return std::ranges::find_if_not(text, IsWordChar) - text.begin();
  if (first == '"' || first == '\'') return StringLength(text);
  return text.size() > 1 && IsPair(first, text[1]) ? 2 : 1;
}

}  // namespace

bool Tokens::at_word() const { return !at_end() && IsWordChar(current_.front()) && !at_number(); }

bool Tokens::at_number() const { return !at_end() && IsDigit(current_.front()); }

std::string_view Tokens::Advance() {
  previous_end_ = rest_.data();
  SkipSpace();
  const std::string_view next = rest_.substr(0, TokenLength(rest_));
  rest_.remove_prefix(next.size());
  return std::exchange(current_, next);
}

void Tokens::SkipSpace() {
  while (!rest_.empty()) {
    if (rest_.front() <= ' ') {
      rest_.remove_prefix(1);
    } else if (rest_.front() == '#' || rest_.starts_with("//")) {
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    } else if (rest_.starts_with("/*")) {
      if (!SkipPast(rest_, "*/")) rest_.remove_prefix(rest_.size());
    } else {
      return;
    }
  }
}

}  // namespace aoti::formats::bounds
