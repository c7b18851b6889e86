#include "aoti_shim/cpu/rnn/lstm.h"

#include <gtest/gtest.h>

#include "aoti_shim/core/test_tensors.h"

namespace aoti::shim::cpu {
namespace {

TEST(LstmTest, RefusesWeightsAndStatesOfOtherSizes) {
  const Tensor input = Iota({5, 2, 3});
  const Tensor state = Iota({2, 1});
  const LstmWeights weights = {Iota({4, 3}), Iota({4, 1}), {}, {}};
  EXPECT_EQ(LstmLayer(input, weights, state, state, false)[0].numel(), 10);
  EXPECT_THROW(LstmLayer(Iota({5, 2, 4}), weights, state, state, false), Error);
  EXPECT_THROW(LstmLayer(input, weights, state, Iota({3, 1}), false), Error);
  EXPECT_THROW(
      LstmLayer(input, {weights.input, weights.hidden, Iota({3}), {}}, state, state, false), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
