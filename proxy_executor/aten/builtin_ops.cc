#include <span>
#include <utility>

#include "proxy_executor/aten/family.h"
#include "proxy_executor/aten/shim_op.h"
#include "proxy_executor/registry/op_registry.h"

namespace aoti::proxy {

// The linker defines these around the entries of AOTI_ATEN_OPS.
[[gnu::visibility("hidden")]] extern const Family kFirstFamily[] asm("__start_aoti_aten_families");
[[gnu::visibility("hidden")]] extern const Family kEndOfFamilies[] asm("__stop_aoti_aten_families");

namespace {

class FamilyDefiner final : public OpDefiner {
 public:
  FamilyDefiner(const Family& family, OpRegistry& ops) : family_(family), ops_(ops) {}

  void Define(const AotiOpDefinition& definition) override {
    Op op = MakeOp(definition);
    op.needs_numerics = family_.needs_numerics;
    ops_.Add(std::move(op));
  }

 private:
  const Family& family_;
  OpRegistry& ops_;
};

OpRegistry DefineFamilies() {
  OpRegistry ops;
  for (const Family& family : std::span(+kFirstFamily, +kEndOfFamilies)) {
    FamilyDefiner definer(family, ops);
    family.define(definer);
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
