#include "aoti_shim/cpu/rnn/ctc_loss.h"

#include <gtest/gtest.h>

#include "aoti_shim/core/test_tensors.h"

namespace aoti::shim::cpu {
namespace {

TEST(CtcLossTest, RefusesLabelsAndLengthsOutOfRange) {
  const Tensor log_probs = Iota({4, 1, 3});
  EXPECT_THROW(CtcLoss(log_probs, VectorOf<int64_t>({1, 3}), {4}, {2}, 0), Error);
  EXPECT_THROW(CtcLoss(log_probs, VectorOf<int64_t>({1, 2}), {4}, {3}, 0), Error);
  EXPECT_THROW(CtcLoss(log_probs, VectorOf<int64_t>({1, 2}), {5}, {2}, 0), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
