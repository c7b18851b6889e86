#include "aoti_shim/cpu/rnn/lstm.h"

#include <algorithm>
#include <cstdint>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/gemm/gemm.h"
#include "aoti_shim/cpu/gemm/matmul.h"
#include "aoti_shim/cpu/rnn/lstm_cell.h"

namespace aoti::shim::cpu {
namespace {

constexpr int64_t kGates = 4;
// What one hidden unit's five activations cost, in simple element operations.
constexpr int64_t kCellCost = 16;

void Check(const Tensor& input, const LstmWeights& weights, const Tensor& hx, const Tensor& cx) {
  CheckDType(input.dtype(), {DType::kFloat32, DType::kBFloat16, DType::kFloat16});
  Require(input.rank() == 3 && weights.hidden.rank() == 2,
          "expected an input [steps, batch, features] and a matrix of hidden weights, got ", input,
          " and ", weights.hidden);
  const int64_t size = weights.hidden.size(1);
  const int64_t rows = kGates * size;
  Require(weights.hidden.size(0) == rows && weights.input.sizes() == IntSpan({rows, input.size(2)}),
          "expected weights [", rows, ", ", input.size(2), "] and [", rows, ", ", size, "], got ",
          weights.input, " and ", weights.hidden);
  for (const Tensor* bias : {&weights.input_bias, &weights.hidden_bias}) {
    Require(!bias->defined() || bias->sizes() == IntSpan({rows}), "expected a bias [", rows,
            "], got ", *bias);
  }
  for (const Tensor* state : {&hx, &cx}) {
    Require(state->rank() >= 2 && state->size(-1) == size && state->numel() == input.size(1) * size,
            "expected a state [", input.size(1), ", ", size, "], got ", *state);
  }
}

Tensor ToFloats(const Tensor& tensor) { return Cast(tensor, DType::kFloat32); }

// The share of the gates that needs no earlier step, for all steps in one product.
Tensor InputGates(const Tensor& input, const LstmWeights& weights) {
  const Tensor bias = Zeros(DType::kFloat32, {weights.input.size(0)});
  for (const Tensor* part : {&weights.input_bias, &weights.hidden_bias}) {
    if (!part->defined()) continue;
    const Tensor addend = ToFloats(*part);
    ForEachElement<float, float>({&bias, &addend}, [](float& sum, float x) { sum += x; });
  }
  const Tensor rows = Flatten(ToFloats(input), 0, 1);
  Tensor gates = Tensor::Empty(DType::kFloat32, {rows.size(0), bias.size(0)});
  AddmmOut(gates, bias, rows, Transpose(ToFloats(weights.input), 0, 1), 1, 1);
  return gates;
}

}  // namespace

std::array<Tensor, 3> LstmLayer(const Tensor& input, const LstmWeights& weights, const Tensor& hx,
                                const Tensor& cx, bool reverse) {
  Check(input, weights, hx, cx);
  const int64_t steps = input.size(0);
  const int64_t batch = input.size(1);
  const int64_t size = weights.hidden.size(1);
  const int64_t width = kGates * size;
  const Tensor all_gates = InputGates(input, weights);
  const Tensor recurrent = ToFloats(weights.hidden);
  const Tensor output = Tensor::Empty(DType::kFloat32, {steps, batch, size});
  const Tensor cell = Clone(ToFloats(cx), MemoryFormat::kContiguous);
  const Tensor state = Clone(ToFloats(hx), MemoryFormat::kContiguous);

  const float* previous = state.data<float>();
  for (int64_t i = 0; i < steps; ++i) {
    const int64_t step = reverse ? steps - 1 - i : i;
    const Matrix<float> gates = {all_gates.data<float>() + step * batch * width, width, 1};
    Gemm<float>({.m = batch,
                 .n = width,
                 .k = size,
                 .a = {previous, size, 1},
                 .b = {recurrent.data<float>(), recurrent.stride(1), recurrent.stride(0)},
                 .c = gates,
                 .addend = gates.ReadOnly()});
    float* const hidden = output.data<float>() + step * batch * size;
    const int64_t grain = CeilDiv(kElementGrain, kCellCost * size + 1);
    ParallelFor(0, batch, grain, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        LstmCell(gates.data + row * width, size, cell.data<float>() + row * size,
                 hidden + row * size);
      }
    });
    previous = hidden;
  }
  if (steps > 0) std::copy_n(previous, batch * size, state.data<float>());
  return {Cast(output, input.dtype()), Cast(state, hx.dtype()), Cast(cell, cx.dtype())};
}

}  // namespace aoti::shim::cpu
