#pragma once

#include <array>
#include <cstddef>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Calls `visit.template operator()<T>()` with a T that is as large as an element of `tensor`, and
// good only for copying.
template <typename Visitor>
void VisitElementBytes(const Tensor& tensor, const Visitor& visit) {
  switch (tensor.element_size()) {
    case 1:
      return visit.template operator()<std::array<std::byte, 1>>();
    case 2:
      return visit.template operator()<std::array<std::byte, 2>>();
    case 4:
      return visit.template operator()<std::array<std::byte, 4>>();
    case 8:
      return visit.template operator()<std::array<std::byte, 8>>();
    default:
      return visit.template operator()<std::array<std::byte, 16>>();
  }
}

}  // namespace aoti::shim::cpu
