// Text for people.
#pragma once

#include <string>
#include <string_view>

namespace aoti::io {

// Escapes, as \xNN, control characters, bidirectional overrides and invalid
// UTF-8, so that text from a model or a file cannot drive the terminal.
std::string Printable(std::string_view text);

// "1.25 us", "28.1 ms".
std::string FormatSeconds(double seconds);

}  // namespace aoti::io
