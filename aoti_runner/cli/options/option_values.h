// Reads the values of options. A bad one throws CLI::ValidationError.
#pragma once

#include <CLI/Error.hpp>
#include <charconv>
#include <cmath>
#include <string>
#include <string_view>
#include <type_traits>

#include "aoti_runner/cli/options/options.h"
#include "base/fail.h"

namespace aoti::cli {

// Decimal only: CLI11's own conversion would read "010" as eight.
template <typename T>
T ParseNumber(const std::string& option, std::string_view text, T minimum) {
  T number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc::result_out_of_range) {
    throw CLI::ValidationError(option, Concat(text, " is out of range"));
  }
  if (error != std::errc() || end != text.end() || number < minimum || !std::isfinite(number)) {
    throw CLI::ValidationError(
        option, Concat("expected a ", std::is_integral_v<T> ? "whole " : "", "number of at least ",
                       minimum, ", got '", text, "'"));
  }
  return number;
}

// "NAME=8x10", or with commas.
ShapeRequest ParseShape(std::string_view text);

}  // namespace aoti::cli
