// Weights that the host owns.
#include <aoti/weights.h>

#include <cstring>
#include <memory>

#include "tests/sessions/notebook.h"
#include "tests/weights/state_dict.h"

namespace aoti::testing {
namespace {

constexpr const char* kWide = "m.wide.weight";

TEST(LendingTest, EveryModelReadsTheHostsMemoryUntilItIsReplaced) {
  const Package package(Notebook());
  const StateDict next("notebook", "new");
  auto host = std::make_shared<Tensor>(ReadWeight(package["read"], kWide));
  const std::weak_ptr<Tensor> kept = host;
  UpdateWeights(package["read"], {{kWide, *host}}, {.lender = host});
  void* const memory = host->mutable_raw_data();
  host.reset();

  EXPECT_TRUE(Follows(package, nullptr, {"write1", "write2", "read2"}));
  std::memcpy(memory, next.At(kWide).data<float>(), next.At(kWide).numel() * sizeof(float));
  EXPECT_TRUE(Follows(package, nullptr, {"read3"}));
  EXPECT_FALSE(kept.expired());
  next.GiveTo(package["read"]);
  EXPECT_TRUE(kept.expired());
}

TEST(LendingTest, ALoadTakesThemAndGivesThemBackAtItsEnd) {
  const auto weights = std::make_shared<StateDict>("absent_and_stateful", "old");
  const Case call = LoadCase("absent_and_stateful");
  // The second load shows that the first wrote to a copy of the state.
  for (int load = 0; load < 2; ++load) {
    const Model model(
        FixturePath("absent_and_stateful"),
        {.weights = weights->All(), .ignore_unknown_weights = true, .weight_lender = weights});
    EXPECT_TRUE(RunsAs(model, call));
    EXPECT_GT(weights.use_count(), 1);
  }
  EXPECT_EQ(weights.use_count(), 1);
}

TEST(LendingTest, WhatWouldNeedACopyIsRefused) {
  const auto host = std::make_shared<std::vector<float>>(4096 * 1024);
  const Tensor transposed = Tensor::Borrow(host->data(), {4096, 1024}, {1, 4096});
  const Package package(Notebook());
  EXPECT_TRUE(Mentions(
      ErrorOf([&] { UpdateWeights(package["read"], {{kWide, transposed}}, {.lender = host}); }),
      {kWide, "strides [1024, 1]"}));
  const Package rounded(Notebook(), {.precision = "bf16"});
  const Tensor plain = Tensor::Borrow(host->data(), {4096, 1024});
  EXPECT_TRUE(
      Mentions(ErrorOf([&] { UpdateWeights(rounded["read"], {{kWide, plain}}, {.lender = host}); }),
               {"precision"}));
  EXPECT_EQ(host.use_count(), 1);
  EXPECT_TRUE(Follows(package, nullptr, {"read0"}));
}

}  // namespace
}  // namespace aoti::testing
