// Assertions on messages.
#pragma once

#include <aoti/error.h>
#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <string_view>

namespace aoti::testing {

// EXPECT_TRUE(Mentions(text, {"expected", "float32"})): all the parts, in any order.
inline ::testing::AssertionResult Mentions(std::string_view text,
                                           std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    if (text.find(part) == std::string_view::npos) {
      return ::testing::AssertionFailure() << "no \"" << part << "\" in:\n" << text;
    }
  }
  return ::testing::AssertionSuccess();
}

// The message of the Error that `action` throws; empty if it returns.
template <typename Action>
std::string ErrorOf(const Action& action) {
  try {
    static_cast<void>(action());
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace aoti::testing
