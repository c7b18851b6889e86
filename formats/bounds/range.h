// Interval arithmetic: the values that a term can take, given those of its operands.
#pragma once

#include <limits>

#include "formats/bounds/terms.h"

namespace aoti::formats::bounds {

// Inclusive. By default, any number.
struct Range {
  bool is_point() const { return low == high; }
  double width() const { return high - low; }

  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

// Holds every value of `node`, and is a point if its operands are and it is defined for them.
// A counter's is its whole range, which is taken to hold 0 even if the loop is empty.
Range RangeOf(const Node& node, Range a, Range b, Range c);

}  // namespace aoti::formats::bounds
