#pragma once

#include <array>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// As nn.LSTM keeps them: the rows are those of the input, forget, candidate and output gates.
struct LstmWeights {
  Tensor input;        // [4 * hidden, features]
  Tensor hidden;       // [4 * hidden, hidden]
  Tensor input_bias;   // [4 * hidden], or undefined
  Tensor hidden_bias;  // [4 * hidden], or undefined
};

// Runs one layer in one direction over input[steps, batch, features], from the states `hx` and
// `cx`, which are [batch, hidden] or [1, batch, hidden]. Returns every step's hidden state, the
// last hidden state and the last cell state.
std::array<Tensor, 3> LstmLayer(const Tensor& input, const LstmWeights& weights, const Tensor& hx,
                                const Tensor& cx, bool reverse);

}  // namespace aoti::shim::cpu
