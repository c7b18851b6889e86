// Packages that were compiled without their weights.
#include <aoti/weights.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "tests/support/errors.h"
#include "tests/support/torch_versions.h"
#include "tests/weights/state_dict.h"

namespace aoti::testing {
namespace {

class AbsentTest : public ::testing::TestWithParam<std::string> {
 protected:
  static constexpr const char* kFixture = "absent_and_folded";

  static Model Load(const LoadOptions& options = {}) {
    return Model(FixturePath(kFixture, "model.pt2", GetParam()), options);
  }
  static StateDict Weights(const std::string& which) { return {kFixture, which, GetParam()}; }
  static Case Call(const char* name) { return LoadCase(kFixture, name, GetParam()); }
  static std::string RunError(const Model& model) {
    return ErrorOf([&] { model.Run(Call("default").inputs); });
  }
};

TEST_P(AbsentTest, ARunListsTheWeightsThatAreStillMissing) {
  const Model model = Load();
  const StateDict weights = Weights("old");
  EXPECT_TRUE(
      Mentions(RunError(model), {"not been given", "linear.weight", "linear.bias", "gate"}));
  EXPECT_TRUE(Mentions(ErrorOf([&] { ReadWeight(model, "gate"); }), {"not been given"}));

  UpdateWeights(model, weights.StartingWith("linear."));
  EXPECT_TRUE(Mentions(RunError(model), {"not been given: gate;"}));
  EXPECT_EQ(std::ranges::count(ListWeights(model), false, &WeightInfo::has_value), 1);

  UpdateWeights(model, weights.StartingWith("gate"));
  EXPECT_TRUE(RunsAs(model, Call("default")));
}

TEST_P(AbsentTest, FoldedConstantsFollowTheWeightsOfALoadAndOfAnUpdate) {
  const Model model = Load({.weights = Weights("old").All()});
  EXPECT_TRUE(RunsAs(model, Call("default")));
  Weights("new").GiveTo(model);
  EXPECT_TRUE(RunsAs(model, Call("new")));
}

INSTANTIATE_TEST_SUITE_P(Current, AbsentTest, ::testing::Values(std::string(kDefaultTorchVersion)));
INSTANTIATE_TEST_SUITE_P(Older, AbsentTest, ::testing::ValuesIn(OlderTorchVersions()));

TEST(AbsentStateTest, AnUpdateKeepsTheStateThatItDoesNotReplace) {
  constexpr const char* kFixture = "absent_and_stateful";
  const Model model(FixturePath(kFixture), {.weights = StateDict(kFixture, "old").All()});
  EXPECT_TRUE(RunsAs(model, LoadCase(kFixture)));
  UpdateWeights(model, StateDict(kFixture, "new").StartingWith("linear."));
  EXPECT_TRUE(RunsAs(model, LoadCase(kFixture, "new_again")));
}

}  // namespace
}  // namespace aoti::testing
