// Counts the heap allocations of proxy calls.
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/custom_ops/matrix_ops.h"
#include "tests/custom_ops/support.h"
#include "tests/heap/heap.h"

namespace aoti::testing {
namespace {

constinit thread_local int64_t allocations = 0;

const HeapWatcher kCounter([](void* /*caller*/) {
  ++allocations;
  return true;
});

int64_t AllocationsOfAWarmRun(const Model& model, std::string_view fixture) {
  const Case call = LoadCase(fixture);
  for (int i = 0; i < 3; ++i) model.Run(call.inputs);
  const int64_t before = allocations;
  model.Run(call.inputs);
  return allocations - before;
}

TEST(AllocationsTest, TheCounterSeesTheLibrarysAllocations) {
  const int64_t before = allocations;
  const Ops ops;
  EXPECT_GT(allocations, before);
}

TEST(AllocationsTest, ARunWithOpsMakesNoMoreThanOneWithout) {
  EXPECT_EQ(AllocationsOfAWarmRun(Load("op_scale", ScaleAs(Scale)), "op_scale"),
            AllocationsOfAWarmRun(Model(FixturePath("add_one")), "add_one"));
}

// Notes the count as each op starts.
class CountingDefiner final : public OpDefiner {
 public:
  struct Entry {
    const std::string* op;
    int64_t allocations;
  };

  void Define(const AotiOpDefinition& definition) override {
    AotiOpDefinition wrapper = definition;
    wrapper.state = new Wrapped{definition, definition.name, entries};
    wrapper.function = [](void* state, AotiOpContext* context, const AotiValue* values,
                          size_t size) {
      const auto& op = *static_cast<Wrapped*>(state);
      op.entries.push_back({&op.name, allocations});
      return op.inner.function(op.inner.state, context, values, size);
    };
    wrapper.destroy_state = [](void* state) {
      const auto* op = static_cast<Wrapped*>(state);
      op->inner.destroy_state(op->inner.state);
      delete op;
    };
    ops.Define(wrapper);
  }

  std::vector<Entry> entries;
  Ops ops;

 private:
  struct Wrapped {
    AotiOpDefinition inner;
    std::string name;
    std::vector<Entry>& entries;
  };
};

TEST(AllocationsTest, OnlyCallsWithVeryLongListsMakeAny) {
  CountingDefiner counting;
  DefineReportingOps(counting);
  const Model model = Load("op_arguments", counting.ops);
  const Case call = LoadCase("op_arguments");
  for (int i = 0; i < 4; ++i) {
    counting.entries.clear();
    model.Run(call.inputs);
  }

  ASSERT_GT(counting.entries.size(), 40U);
  std::vector<std::string> allocating;
  for (size_t i = 1; i < counting.entries.size(); ++i) {
    const auto& [op, count] = counting.entries[i];
    if (count != counting.entries[i - 1].allocations) allocating.push_back(*op);
  }
  // One call passes 34 tensors.
  EXPECT_LE(allocating.size(), 1U) << ::testing::PrintToString(allocating);
  for (const std::string& op : allocating) EXPECT_EQ(op, "matrix::tensors");
}

}  // namespace
}  // namespace aoti::testing
