// A tensor with the key that a file stores it under.
#pragma once

#include <aoti/tensor.h>

#include <string>

namespace aoti::io {

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

struct NamedView {
  std::string name;
  TensorView tensor;
};

}  // namespace aoti::io
