// What updates of weights hold, and what they leave when memory runs out.
#include <aoti/weights.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/heap/heap.h"
#include "tests/resources/usage.h"
#include "tests/support/process.h"
#include "tests/weights/state_dict.h"

namespace aoti::testing {
namespace {

constinit std::atomic<int64_t> allocations_left{0};

class WeightUpdatesTest : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { Swap(old_); }

  void Swap(const StateDict& weights) const {
    weights.GiveTo(model_);
    ASSERT_TRUE(RunsAs(model_, &weights == &old_ ? old_call_ : new_call_));
  }
  void SwapAndSwapBack() const {
    Swap(new_);
    Swap(old_);
  }

  // Returns whether the update got as far as allocation number `index`.
  bool StarveUpdate(int64_t index) const {
    const std::vector<WeightValue> values = new_.All();
    const std::vector<AotiWeightValue> c_values =
        detail::WeightArguments(values, nullptr).entries();
    AotiError* error = nullptr;
    {
      allocations_left = index;
      const HeapWatcher watcher([](void* /*caller*/) { return allocations_left-- != 0; });
      error = aoti_model_update_weights(model_.get(), c_values.data(), c_values.size(),
                                        AOTI_UPDATE_IGNORE_UNKNOWN);
    }
    EXPECT_TRUE(RunsAs(model_, error != nullptr ? old_call_ : new_call_)) << index;
    if (error == nullptr) Swap(old_);
    aoti_error_release(error);
    return allocations_left < 0;
  }

 private:
  Model model_{FixturePath(GetParam()), {.num_threads = 1}};
  StateDict old_{GetParam(), "old"};
  StateDict new_{GetParam(), "new"};
  Case old_call_ = LoadCase(GetParam());
  Case new_call_ = LoadCase(GetParam(), "new");
};

TEST_P(WeightUpdatesTest, ThousandsOfSwapsHoldNoMoreThanTheFirstFew) {
  for (int i = 0; i < 5; ++i) SwapAndSwapBack();
  const Usage before = Usage::Now();
  for (int i = 0; i < (kSanitized ? 50 : 1000); ++i) SwapAndSwapBack();
  const Usage after = Usage::Now();
  EXPECT_EQ(after.heap_blocks, before.heap_blocks);
  EXPECT_EQ(after.descriptors, before.descriptors);
  // The kernel merges neighbouring anonymous mappings, as they happen to fall.
  EXPECT_LE(after.mappings, before.mappings + 2);
}

TEST_P(WeightUpdatesTest, AnUpdateThatRunsOutOfMemoryChangesNothing) {
  int64_t index = 0;
  while (!HasFailure() && StarveUpdate(index)) ++index;
  EXPECT_GT(index, 10);
}

INSTANTIATE_TEST_SUITE_P(Fixtures, WeightUpdatesTest,
                         ::testing::Values("updatable", "absent_and_folded"),
                         [](const auto& fixture) { return fixture.param; });

TEST(WeightPagesTest, ReplacedWeightsAreFreedAndOthersAreNotCopied) {
  if (kSanitized) GTEST_SKIP() << "a sanitizer's shadow memory is resident too";
  const Model model(FixturePath("resnet18"), {.num_threads = 1});
  const std::vector<WeightInfo> weights = ListWeights(model);
  const float zero = 0;
  int64_t bytes = 0;
  const int64_t before = StatusBytes("VmRSS:");
  for (const WeightInfo& weight : weights) {
    if (weight.sizes.size() != 4) continue;
    const Tensor zeros = Tensor::Borrow(&zero, weight.sizes, {0, 0, 0, 0});
    UpdateWeights(model, {{weight.name, zeros}});
    bytes += zeros.numel() * int64_t{sizeof(float)};
  }
  EXPECT_LT(StatusBytes("VmRSS:") - before, bytes / 4);
}

}  // namespace
}  // namespace aoti::testing
