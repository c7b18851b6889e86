#include <array>
#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/rnn/lstm.h"

namespace aoti::shim {
namespace {

constexpr int64_t kLstmMode = 2;

// Freezing may leave a weight in oneDNN's order, [1, 1, features, gates, hidden].
Tensor AsRowsOfGates(const Tensor& weight) {
  return weight.rank() == 5 ? Transpose(Flatten(Flatten(weight, 3, 4), 0, 2), 0, 1) : weight;
}

std::array<Tensor, 4> RnnLayer(const Tensor& input, const Tensor& weight0, const Tensor& weight1,
                               const Tensor& weight2, const Tensor& weight3, const Tensor& hx,
                               const Tensor& cx, bool reverse, IntSpan batch_sizes, int64_t mode,
                               bool has_biases) {
  if (mode != kLstmMode || !batch_sizes.empty()) {
    Fail(ErrorCode::kUnsupported, "expected an LSTM (mode ", kLstmMode,
         ") of unpacked sequences, got mode ", mode, " and batch sizes ", batch_sizes);
  }
  // Without biases, their places hold stand-ins of other sizes.
  const cpu::LstmWeights weights = {AsRowsOfGates(weight0), AsRowsOfGates(weight1),
                                    has_biases ? weight2 : Tensor(),
                                    has_biases ? weight3 : Tensor()};
  const auto [output, hy, cy] = cpu::LstmLayer(input, weights, hx, cx, reverse);
  // Only training fills the workspace. Compiled code declares it with one element.
  return {output, hy, cy, Zeros(input.dtype(), {1})};
}

}  // namespace

// One call is one direction of one layer, with time first, whatever the unused arguments say of
// the module that it came from.
AOTI_SHIM_OP(aoti_torch_cpu_mkldnn_rnn_layer,
             "aten::mkldnn_rnn_layer(Tensor input, Tensor weight0, Tensor weight1, Tensor weight2, "
             "Tensor weight3, Tensor hx_, Tensor cx_, bool reverse, int[] batch_sizes, int mode, "
             "int hidden_size, int num_layers, bool has_biases, bool bidirectional, bool "
             "batch_first, bool train) -> (Tensor, Tensor, Tensor, Tensor)",
             AtenTensorHandle input, AtenTensorHandle weight0, AtenTensorHandle weight1,
             AtenTensorHandle weight2, AtenTensorHandle weight3, AtenTensorHandle hx,
             AtenTensorHandle cx, int32_t reverse, const int64_t* batch_sizes,
             int64_t batch_sizes_len, int64_t mode, int64_t /*hidden_size*/, int64_t /*num_layers*/,
             int32_t has_biases, int32_t /*bidirectional*/, int32_t /*batch_first*/,
             int32_t /*train*/, AtenTensorHandle* ret0, AtenTensorHandle* ret1,
             AtenTensorHandle* ret2, AtenTensorHandle* ret3) {
  return CallOp("mkldnn_rnn_layer", RnnLayer, Returns(ret0, ret1, ret2, ret3), input, weight0,
                weight1, weight2, weight3, hx, cx, reverse != 0,
                IntList{batch_sizes, batch_sizes_len}, mode, has_biases != 0);
}

}  // namespace aoti::shim
