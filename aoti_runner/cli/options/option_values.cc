#include "aoti_runner/cli/options/option_values.h"

#include <algorithm>

namespace aoti::cli {

ShapeRequest ParseShape(std::string_view text) {
  const size_t equals = text.rfind('=');
  if (equals == std::string_view::npos || equals == 0) {
    throw CLI::ValidationError("--shape", Concat("expected NAME=8x10, got '", text, "'"));
  }
  ShapeRequest request{.input = std::string(text.substr(0, equals))};
  for (size_t start = equals + 1; start <= text.size();) {
    const size_t end = std::min(text.find_first_of("x,", start), text.size());
    request.sizes.push_back(ParseNumber<int64_t>("--shape", text.substr(start, end - start), 0));
    start = end + 1;
  }
  return request;
}

}  // namespace aoti::cli
