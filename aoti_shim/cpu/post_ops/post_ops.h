// What freezing fuses into the convolution or the product before it.
#pragma once

#include <aoti/span.h>

#include <cstdint>
#include <string_view>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/post_ops/activation.h"

namespace aoti::shim::cpu {

enum class Binary : uint8_t { kNone, kAdd, kSub, kMul, kDiv };

// activation(values <binary> other), where `other` broadcasts to the values.
struct PostOps {
  Binary binary = Binary::kNone;
  Tensor other;
  Activation activation;
};

// These take PyTorch's names, and throw on any other. An empty activation is "none".
Activation ParseActivation(std::string_view name, Span<double> scalars, std::string_view algorithm);
Binary ParseBinary(std::string_view name);

// Rewrites `values`, a dense tensor of float32, bfloat16 or float16. Computes in float32.
void ApplyPostOps(const Tensor& values, const PostOps& ops);

}  // namespace aoti::shim::cpu
