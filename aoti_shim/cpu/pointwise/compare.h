// Pointwise comparison, logic and choice. Operands are broadcast and promoted.
#pragma once

#include <optional>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

Tensor Equal(const Tensor& self, const Tensor& other);
Tensor NotEqual(const Tensor& self, const Tensor& other);
Tensor Less(const Tensor& self, const Tensor& other);
Tensor LessOrEqual(const Tensor& self, const Tensor& other);
Tensor Greater(const Tensor& self, const Tensor& other);
Tensor GreaterOrEqual(const Tensor& self, const Tensor& other);

Tensor IsInfinite(const Tensor& self);
Tensor IsNan(const Tensor& self);

// Whatever is not zero counts as true.
Tensor LogicalAnd(const Tensor& self, const Tensor& other);
Tensor LogicalOr(const Tensor& self, const Tensor& other);
Tensor LogicalXor(const Tensor& self, const Tensor& other);
Tensor LogicalNot(const Tensor& self);

// These are NaN where any operand is. Where the bounds cross, the upper one wins.
Tensor Maximum(const Tensor& self, const Tensor& other);
Tensor Minimum(const Tensor& self, const Tensor& other);
Tensor Clamp(const Tensor& self, const std::optional<Tensor>& min,
             const std::optional<Tensor>& max);
Tensor ClampToNumbers(const Tensor& self, std::optional<Number> min, std::optional<Number> max);

// `self` where `condition` holds, and `other` elsewhere.
Tensor Where(const Tensor& condition, const Tensor& self, const Tensor& other);
// `value`, of rank 0, where `mask` holds. The result is contiguous, with the dtype of `self`.
Tensor MaskedFill(const Tensor& self, const Tensor& mask, const Tensor& value);

// Whether the sizes and all the elements are equal.
bool AreEqual(const Tensor& self, const Tensor& other);

// The defaults are 0, and the largest and the least finite numbers of the dtype.
Tensor NanToNumber(const Tensor& self, std::optional<double> nan, std::optional<double> positive,
                   std::optional<double> negative);

}  // namespace aoti::shim::cpu
