// A compiled model reports a matrix that it cannot factor.

#include <aoti/model.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>

#include "tests/support/errors.h"
#include "tests/support/fixtures.h"

namespace aoti::testing {
namespace {

class NumericsTest : public ::testing::Test {
 protected:
  std::string RunError() const {
    return ErrorOf([&] { model_.Run(call_.inputs); });
  }

  const Model model_{FixturePath("numerics")};
  Case call_ = LoadCase("numerics");
};

TEST_F(NumericsTest, NamesTheOperatorAndTheSingularMatrix) {
  std::fill_n(call_.inputs[1].mutable_data<float>() + 25, 25, 1.0F);
  EXPECT_TRUE(Mentions(RunError(), {"inv", "matrix 1 of the batch is singular"}));
  EXPECT_TRUE(MatchesEager(model_.Run(LoadCase("numerics").inputs), call_.outputs));
}

TEST_F(NumericsTest, NamesTheMinorThatIsNotPositiveDefinite) {
  call_.inputs[2].mutable_data<double>()[2 * 5 + 2] = -1;
  EXPECT_TRUE(Mentions(RunError(), {"cholesky", "not positive definite", "order 3"}));
}

}  // namespace
}  // namespace aoti::testing
