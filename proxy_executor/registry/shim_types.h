// Lets a built-in op take and return the shim's own tensors, so that one typed
// function serves as a C shim export and as an "aten::" op:
//
//   ops.Def<cpu::Cumsum>("aten::cumsum", "(Tensor self, int dim, *, ScalarType? dtype=None) ->
//   Tensor");
#pragma once

#include <aoti/op.h>

#include <string>
#include <utility>

#include "aoti_shim/core/dlpack.h"
#include "aoti_shim/core/tensor.h"
#include "proxy_executor/registry/op_call.h"

namespace aoti {

// Serves "Tensor(a!)" too, as the schema says. For "Tensor?" take a std::optional.
template <>
struct OpArgument<shim::Tensor> {
  static std::string Type() { return "Tensor"; }
  static const shim::Tensor& From(const AotiValue& value) { return proxy::LentTensor(value); }
};

template <>
struct OpResult<shim::Tensor> {
  static std::string Type() { return "Tensor"; }
  template <typename Set>
  static void Emit(shim::Tensor& result, const Set& set) {
    set(detail::TensorValue(result.defined() ? shim::ExportToDLPack(std::move(result)) : nullptr));
  }
};

// A bool result travels as the integer 0 or 1.
template <>
struct OpResult<bool> : OpResult<int64_t> {
  static std::string Type() { return "bool"; }
};

}  // namespace aoti
