#include <array>
#include <cstddef>
#include <cstdint>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/rnn/ctc_loss.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

using shim::IntSpan;
using shim::Tensor;

// `zero_infinity` matters only to the gradient: the caller applies it to the loss.
std::array<Tensor, 2> CtcLoss(const Tensor& log_probs, const Tensor& targets, IntSpan input_lengths,
                              IntSpan target_lengths, int64_t blank, bool /*zero_infinity*/) {
  return cpu::CtcLoss(log_probs, targets, input_lengths, target_lengths, blank);
}

std::array<Tensor, 2> CtcLossOfTensors(const Tensor& log_probs, const Tensor& targets,
                                       const Tensor& input_lengths, const Tensor& target_lengths,
                                       int64_t blank, bool /*zero_infinity*/) {
  const auto widen = [](const Tensor& lengths) {
    cpu::Require(IsInteger(lengths.dtype()), "expected integer lengths, got ", lengths);
    return Contiguous(Cast(lengths, DType::kInt64));
  };
  const auto list = [](const Tensor& lengths) {
    return IntSpan(lengths.data<int64_t>(), static_cast<size_t>(lengths.numel()));
  };
  return cpu::CtcLoss(log_probs, targets, list(widen(input_lengths)), list(widen(target_lengths)),
                      blank);
}

}  // namespace

AOTI_ATEN_OPS(ops) {
  ops.Def("aten::_ctc_loss", CtcLoss,
          "(Tensor log_probs, Tensor targets, int[] input_lengths, int[] target_lengths, "
          "int blank=0, bool zero_infinity=False) -> (Tensor, Tensor)");
  ops.Def("aten::_ctc_loss.Tensor", CtcLossOfTensors,
          "(Tensor log_probs, Tensor targets, Tensor input_lengths, Tensor target_lengths, "
          "int blank=0, bool zero_infinity=False) -> (Tensor, Tensor)");
}

}  // namespace aoti::proxy
