// Reads from run_impl the dtype and the sizes of each output.
#pragma once

#include <aoti/dtype.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace aoti::formats {

// Each part is empty where the source does not show it.
struct TensorType {
  std::optional<DType> dtype;
  std::optional<std::vector<int64_t>> sizes;  // -1 for one that may vary.
};

struct OutputType : TensorType {
  bool is_none = false;
};

// `known` has the inputs and the weights, by their names in the source. Takes time linear in it.
std::vector<OutputType> ReadOutputTypes(std::string_view run_impl, size_t count,
                                        std::span<const std::pair<std::string, TensorType>> known);

}  // namespace aoti::formats
