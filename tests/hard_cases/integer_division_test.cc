// The processor traps on a division that PyTorch's generated code does not check.

#include <aoti/model.h>
#include <gtest/gtest.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <limits>
#include <string>
#include <thread>

#include "tests/support/errors.h"
#include "tests/support/every_case.h"
#include "tests/support/fixtures.h"

namespace aoti::testing {
namespace {

class IntegerDivisionTest : public ::testing::Test {
 protected:
  std::string Divide(int64_t dividend, int64_t divisor) const {
    const Case call = LoadCase("integer_division");
    call.inputs[0].mutable_data<int64_t>()[2] = dividend;
    call.inputs[2].mutable_data<int64_t>()[2] = divisor;
    return ErrorOf([&] { model_.Run(call.inputs); });
  }

  const Model model_{FixturePath("integer_division")};
};

TEST_F(IntegerDivisionTest, ByZeroIsAnError) {
  EXPECT_TRUE(Mentions(Divide(5, 0), {"integer division by zero"}));
  EXPECT_TRUE(RunsAsEager(model_, "integer_division"));
}

TEST_F(IntegerDivisionTest, AnOverflowIsAnError) {
  EXPECT_TRUE(Mentions(Divide(std::numeric_limits<int64_t>::min(), -1), {"least integer by -1"}));
  EXPECT_TRUE(RunsAsEager(model_, "integer_division"));
}

TEST_F(IntegerDivisionTest, TheHostsHandlerGetsEveryOtherSignal) {
  static std::atomic<int> handled;
  const auto handler = +[](int) { ++handled; };
  const auto before = std::signal(SIGFPE, handler);
  constexpr int kRounds = 200;
  {
    const auto keep_failing = [&] {
      for (int i = 0; i < kRounds; ++i) EXPECT_NE(Divide(5, 0), "");
    };
    const std::jthread first(keep_failing);
    const std::jthread second(keep_failing);
    for (int i = 0; i < kRounds; ++i) {
      EXPECT_EQ(std::raise(SIGFPE), 0);
      EXPECT_NE(Divide(5, 0), "");
    }
  }
  EXPECT_EQ(handled, kRounds);
  EXPECT_EQ(std::signal(SIGFPE, before), handler);
}

}  // namespace
}  // namespace aoti::testing
