#include "aoti_shim/cpu/post_ops/post_ops.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/post_ops/post_op_kernel.h"
#include "base/fail.h"

namespace aoti::shim::cpu {
namespace {

using Kind = Activation::Kind;

struct ActivationName {
  std::string_view name;
  Kind kind;
  size_t scalars = 0;
};

constexpr auto kActivations = std::to_array<ActivationName>({
    {"", Kind::kNone},
    {"none", Kind::kNone},
    {"relu", Kind::kRelu},
    {"gelu", Kind::kGelu},
    {"leaky_relu", Kind::kLeakyRelu, 1},
    {"hardtanh", Kind::kHardtanh, 2},
    {"hardsigmoid", Kind::kHardsigmoid},
    {"hardswish", Kind::kHardswish},
    {"sigmoid", Kind::kSigmoid},
    {"swish", Kind::kSwish},
    {"tanh", Kind::kTanh},
});

}  // namespace

Activation ParseActivation(std::string_view name, Span<double> scalars,
                           std::string_view algorithm) {
  const auto* const known = std::ranges::find(kActivations, name, &ActivationName::name);
  if (known == kActivations.end()) {
    Fail(ErrorCode::kUnsupported, "unknown fused activation '", name, "'");
  }
  Require(scalars.size() >= known->scalars, "expected ", known->scalars, " scalars for ", name,
          ", got ", scalars.size());
  Activation activation = {known->kind};
  if (known->scalars > 0) activation.alpha = static_cast<float>(scalars[0]);
  if (known->scalars > 1) activation.beta = static_cast<float>(scalars[1]);
  if (known->kind == Kind::kGelu && !algorithm.empty() && algorithm != "none") {
    Require(algorithm == "tanh", "expected gelu's approximation to be 'none' or 'tanh', got '",
            algorithm, "'");
    activation.kind = Kind::kGeluTanh;
  }
  return activation;
}

Binary ParseBinary(std::string_view name) {
  if (name == "add") return Binary::kAdd;
  if (name == "sub") return Binary::kSub;
  if (name == "mul") return Binary::kMul;
  if (name == "div") return Binary::kDiv;
  Fail(ErrorCode::kUnsupported, "expected a fused add, sub, mul or div, got '", name, "'");
}

void ApplyPostOps(const Tensor& values, const PostOps& ops) {
  if (ops.binary == Binary::kNone && ops.activation.kind == Kind::kNone) return;
  const Tensor wide = Cast(values, DType::kFloat32);
  const Tensor other =
      ops.binary == Binary::kNone ? wide : Expand(Cast(ops.other, DType::kFloat32), values.sizes());
  ForEachRow({&wide, &other}, kElementGrain, [&](const Row& row) {
    ApplyToRow(&row.At<float>(0, 0), &row.At<float>(1, 0), row.step[1] / int64_t{sizeof(float)},
               row.count, ops.binary, ops.activation);
  });
  if (values.dtype() != DType::kFloat32) Copy(values, wide);
}

}  // namespace aoti::shim::cpu
