#pragma once

#include <cstdint>

namespace aoti::shim::cpu {

// The function that a fused operator applies to each element last.
struct Activation {
  enum class Kind : uint8_t {
    kNone,
    kRelu,
    kLeakyRelu,  // `alpha` is the slope below zero.
    kHardtanh,   // Clamps to [alpha, beta].
    kHardsigmoid,
    kHardswish,
    kSigmoid,
    kSwish,
    kTanh,
    kGelu,
    kGeluTanh,
  };

  Kind kind = Kind::kNone;
  float alpha = 0;
  float beta = 0;
};

}  // namespace aoti::shim::cpu
