// Walks over C++ one token at a time, past comments and preprocessor lines.
#pragma once

#include <string_view>

namespace aoti::formats::bounds {

// A copy is a position to come back to.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) { Advance(); }

  // Empty at the end.
  std::string_view current() const { return current_; }
  // Where the token before it ends.
  const char* previous_end() const { return previous_end_; }

  bool at_end() const { return current_.empty(); }
  bool at_word() const;
  bool at_number() const;

  // Returns the token that it leaves.
  std::string_view Advance();

  // Advances if the current token is `token`.
  bool Accept(std::string_view token) {
    if (current_ != token) return false;
    Advance();
    return true;
  }

 private:
  void SkipSpace();

  std::string_view rest_;
  std::string_view current_;
  const char* previous_end_ = nullptr;
};

}  // namespace aoti::formats::bounds
