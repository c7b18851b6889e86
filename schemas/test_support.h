// What the readers' unit tests share.
#pragma once

#include <aoti/error.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace aoti::testing {

// Each a path and its content.
using Files = std::vector<std::pair<std::string, std::string>>;

struct ZipOptions {
  bool deflate = false;
  bool zip64 = false;
};

std::string MakeZip(const Files& files, ZipOptions options = {});

inline std::span<const std::byte> BytesOf(std::string_view text) {
  return std::as_bytes(std::span(text));
}

// The message of the Error that `action` throws.
template <typename Action>
std::string ErrorOf(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace aoti::testing
