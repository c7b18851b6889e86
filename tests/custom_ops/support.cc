#include "tests/custom_ops/support.h"

#include <algorithm>

#include "tests/custom_ops/matrix_ops.h"

namespace aoti::testing {
namespace {

class FilteringDefiner final : public OpDefiner {
 public:
  FilteringDefiner(Ops& ops, Span<std::string_view> except) : ops_(ops), except_(except) {}

  void Define(const AotiOpDefinition& definition) override {
    if (std::ranges::count(except_, std::string_view(definition.name)) == 0) {
      ops_.Define(definition);
    } else if (definition.destroy_state != nullptr) {
      definition.destroy_state(definition.state);
    }
  }

 private:
  Ops& ops_;
  Span<std::string_view> except_;
};

}  // namespace

Ops MatrixOps(std::initializer_list<std::string_view> except) {
  Ops ops;
  FilteringDefiner definer(ops, except);
  DefineReportingOps(definer);
  DefineResultOps(definer);
  return ops;
}

LoadOptions With(const Ops& ops) {
  LoadOptions options;
  options.ops = ops.get();
  return options;
}

Model Load(std::string_view fixture, const Ops& ops, std::string_view version) {
  return Model(FixturePath(fixture, "model.pt2", version), With(ops));
}

}  // namespace aoti::testing
