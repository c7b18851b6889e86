// Reads what run_impl asserts about the tensors that proxy calls return.
#pragma once

#include <aoti/dtype.h>

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/signature/size_expr.h"
#include "formats/source/input_dims.h"

namespace aoti::formats {

// What the compiled code takes a tensor to be.
struct BufferSpec {
  std::optional<DType> dtype;  // Empty where it is not recorded.
  // One of each for every dimension, over the Signature's symbols. Empty where it
  // depends on anything else, such as a data-dependent size.
  std::vector<std::optional<SizeExpr>> sizes;
  std::vector<std::optional<SizeExpr>> strides;
};

// By the name that the node file gives the result.
using BufferSpecs = std::map<std::string, BufferSpec, std::less<>>;

// Leaves out a result that has no assertion, or whose name is given to several.
BufferSpecs ReadBufferSpecs(std::string_view run_impl, const SizeVariables& variables);

}  // namespace aoti::formats
