// Finds what a model's generated source does with each of its weights.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace aoti::formats {

// A weight as the matrix of a linear layer.
struct LinearUse {
  struct View {
    bool operator==(const View&) const = default;

    std::array<int64_t, 2> sizes;
    std::array<int64_t, 2> strides;
    int64_t offset;
  };

  bool operator==(const LinearUse&) const = default;

  std::optional<View> view;  // Empty for the weight as it is.
  bool outputs_first;        // Whether that is [outputs, depth], rather than its transpose.
};

// Whatever is not recognised counts against `is_only_multiplied`.
struct WeightUse {
  std::string name;
  // Whether it is nothing but the weight of matrix products and convolutions.
  bool is_only_multiplied = true;
  bool is_operand = false;  // Of any of those, as its weight or as that weight's factors.
  bool is_filter = false;
  bool is_frozen = false;         // Whether it goes to an operator that only frozen models call.
  std::vector<LinearUse> linear;  // Some or all of the distinct ones.
};

// By position among the model's constants. Takes time linear in the source.
using WeightUses = std::map<size_t, WeightUse>;
WeightUses FindWeightUses(std::string_view wrapper);

}  // namespace aoti::formats
