#include "aoti_shim/tuning/choice_table.h"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

#include "aoti_shim/threads/parallel.h"
#include "aoti_shim/tuning/fake_op.h"

namespace aoti::shim::tuning {
namespace {

class ChoiceTableTest : public ::testing::Test {
 protected:
  size_t Chosen(std::string_view op, Span<int64_t> key, int threads, size_t candidates = 3) {
    const Chooser::Scope scope(&table_);
    const ThreadCountScope thread_count(threads);
    size_t chosen = SIZE_MAX;
    CallFakeOp(op, key, candidates, [&](size_t index) { chosen = index; });
    return chosen;
  }

 private:
  ChoiceTable table_{SiteMap<std::string>{{{"mm", {4, 8}, 1}, "b"},
                                          {{"mm", {4, 8}, 2}, "c"},
                                          {{"conv", {4, 8}, 1}, "c"},
                                          {{"mm", {5, 8}, 1}, "withdrawn"}}};
};

TEST_F(ChoiceTableTest, ChoosesByOperatorKeyAndThreadCount) {
  EXPECT_EQ(Chosen("mm", {4, 8}, 1), 1U);
  EXPECT_EQ(Chosen("mm", {4, 8}, 2), 2U);
  EXPECT_EQ(Chosen("conv", {4, 8}, 1), 2U);
}

TEST_F(ChoiceTableTest, LeavesWhatItDoesNotKnowToTheHeuristic) {
  EXPECT_EQ(Chosen("bmm", {4, 8}, 1), 0U);
  EXPECT_EQ(Chosen("mm", {4}, 1), 0U);
  EXPECT_EQ(Chosen("mm", {4, 8, 0}, 1), 0U);
  EXPECT_EQ(Chosen("mm", {4, 8}, 3), 0U);
  EXPECT_EQ(Chosen("mm", {5, 8}, 1), 0U);
  EXPECT_EQ(Chosen("mm", {4, 8}, 2, /*candidates=*/2), 0U);
}

TEST_F(ChoiceTableTest, ServesThreadsWithDifferentCountsAtOnce) {
  std::vector<std::jthread> callers;
  for (const int threads : {1, 2}) {
    callers.emplace_back([this, threads] {
      for (int i = 0; i < 1000; ++i) ASSERT_EQ(Chosen("mm", {4, 8}, threads), size_t(threads));
    });
  }
}

}  // namespace
}  // namespace aoti::shim::tuning
