// The tensors of one call of libtorch. Each side sees the other's elements where they are.
#pragma once

#include <memory>
#include <vector>

#include "aoti_shim/core/tensor.h"
#include "proxy_executor/bridge/libtorch.h"

namespace aoti::proxy::bridge {

class Crossing {
 public:
  explicit Crossing(const Libtorch& torch) : torch_(torch) {}

  // Owns a handle, which may be null.
  std::shared_ptr<TheirTensor> Own(TheirTensor* tensor) const;

  // A new handle, which keeps the elements alive.
  TheirTensor* Lend(const shim::Tensor& tensor);

  // A result that views what was lent is a view of our own tensor again.
  shim::Tensor Take(std::shared_ptr<TheirTensor> tensor) const;

 private:
  const Libtorch& torch_;
  std::vector<shim::Tensor> lent_;
};

}  // namespace aoti::proxy::bridge
