#include <span>

#include "proxy_executor/aten/family.h"
#include "proxy_executor/op_registry.h"

// The linker defines these around the entries of AOTI_ATEN_OPS.
extern "C" {
[[gnu::visibility("hidden")]] extern const aoti::proxy::DefineFamily __start_aoti_aten_families[];
[[gnu::visibility("hidden")]] extern const aoti::proxy::DefineFamily __stop_aoti_aten_families[];
}

namespace aoti::proxy {
namespace {

OpRegistry DefineFamilies() {
  OpRegistry ops;
  for (const DefineFamily define :
       std::span(+__start_aoti_aten_families, +__stop_aoti_aten_families)) {
    define(ops);
  }
  return ops;
}

}  // namespace

const OpRegistry& BuiltinOps() {
  // Never destroyed, as a model may still run while the process exits.
  static const auto* const ops = new OpRegistry(DefineFamilies());
  return *ops;
}

}  // namespace aoti::proxy
