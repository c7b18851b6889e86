// What a file needs to add built-in "aten::" ops. Each *_ops.cc here holds one
// family, and the linker gathers them, so there is no list to edit:
//
//   AOTI_ATEN_OPS(ops) {
//     ops.Def("aten::matmul", cpu::Matmul, "(Tensor self, Tensor other) -> Tensor");
//   }
//
// In this form, all the ops of one signature share their code, which keeps the library small.
//
// The schema is PyTorch's own; builtin_ops_test compares the two. An operator that has a C function
// needs no line here: see shim_op.h.
#pragma once

#include <aoti/op.h>

#include <string>

#include "aoti_shim/checks/arguments.h"
#include "proxy_executor/registry/shim_types.h"

namespace aoti {

template <>
struct OpArgument<shim::cpu::Number> {
  static std::string Type() { return "Scalar"; }
  static shim::cpu::Number From(const AotiValue& value) {
    if (value.kind == AOTI_VALUE_FLOAT) return value.as.real;
    if (value.kind == AOTI_VALUE_BOOL) return value.as.integer != 0;
    return value.as.integer;
  }
};

namespace proxy {

namespace cpu = shim::cpu;

struct Family {
  void (*define)(OpDefiner&);
  bool needs_numerics;
};

}  // namespace proxy
}  // namespace aoti

#define AOTI_ATEN_FAMILY(definer, needs_numerics)                                           \
  static void DefineAtenOps(::aoti::OpDefiner& definer);                                    \
  [[gnu::used, gnu::retain, gnu::aligned(alignof(::aoti::proxy::Family)),                   \
    gnu::section("aoti_aten_families")]] static const ::aoti::proxy::Family kAtenFamily = { \
      DefineAtenOps, needs_numerics};                                                       \
  static void DefineAtenOps(::aoti::OpDefiner& definer)

// Begins the block that defines a file's ops through `definer`, an OpDefiner&.
// It runs when a built-in op is first looked up, and not at start-up.
#define AOTI_ATEN_OPS(definer) AOTI_ATEN_FAMILY(definer, false)

// The same for ops that call libaoti_numerics.so. A model that uses one loads only with it.
#define AOTI_ATEN_NUMERICS_OPS(definer) AOTI_ATEN_FAMILY(definer, true)
