// Counts the heap allocations of proxy calls, by standing in for the C library's allocators.
// operator new calls those too.
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/custom_ops/matrix_ops.h"
#include "tests/custom_ops/support.h"

// AddressSanitizer has allocators of its own.
#ifndef __SANITIZE_ADDRESS__

namespace {

constinit thread_local int64_t allocations = 0;

void* Counted(void* memory) {
  ++allocations;
  return memory;
}

}  // namespace

// NOLINTBEGIN: these names are the C library's.
extern "C" {
void* __libc_malloc(size_t);
void* __libc_calloc(size_t, size_t);
void* __libc_realloc(void*, size_t);
void* __libc_memalign(size_t, size_t);

AOTI_API void* malloc(size_t size) noexcept { return Counted(__libc_malloc(size)); }
AOTI_API void* calloc(size_t count, size_t size) noexcept {
  return Counted(__libc_calloc(count, size));
}
AOTI_API void* realloc(void* old, size_t size) noexcept {
  return Counted(__libc_realloc(old, size));
}
AOTI_API void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return Counted(__libc_memalign(alignment, size));
}
AOTI_API int posix_memalign(void** memory, size_t alignment, size_t size) noexcept {
  *memory = aligned_alloc(alignment, size);
  return *memory != nullptr ? 0 : ENOMEM;
}
}
// NOLINTEND

namespace aoti::testing {
namespace {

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

#endif  // __SANITIZE_ADDRESS__
