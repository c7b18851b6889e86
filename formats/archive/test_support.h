// What the readers' unit tests share.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tests/support/errors.h"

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

}  // namespace aoti::testing
