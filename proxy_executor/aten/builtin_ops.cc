#include <span>

#include "proxy_executor/aten/family.h"
#include "proxy_executor/aten/shim_op.h"
#include "proxy_executor/registry/op_registry.h"

namespace aoti::proxy {

// The linker defines these around the entries of AOTI_ATEN_OPS.
[[gnu::visibility("hidden")]] extern const DefineFamily kFirstFamily[] asm(
    "__start_aoti_aten_families");
[[gnu::visibility("hidden")]] extern const DefineFamily kEndOfFamilies[] asm(
    "__stop_aoti_aten_families");

namespace {

OpRegistry DefineFamilies() {
  OpRegistry ops;
  for (const DefineFamily define : std::span(+kFirstFamily, +kEndOfFamilies)) {
    define(ops);
  }
  AddShimOps(ops);
  return ops;
}

}  // namespace

const OpRegistry& BuiltinOps() {
  // Never destroyed, as a model may still run while the process exits.
  static const auto* const ops = new OpRegistry(DefineFamilies());
  return *ops;
}

}  // namespace aoti::proxy
