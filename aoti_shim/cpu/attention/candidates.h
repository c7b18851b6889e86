// The ways to compute attention, and which of them suits a call.
#pragma once

#include <cstdint>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/attention/head.h"
#include "base/function_ref.h"

namespace aoti::shim::cpu {

struct AttentionCall {
  const Tensor& query;
  const Tensor& key;
  const Tensor& value;
  bool masked;
  bool causal;
  int64_t rows;    // How many queries go through the keys together.
  bool divisible;  // Whether there is work for several threads.
};

struct AttentionMethod {
  HeadKernel kernel;  // Ignored for float64, which has one.
  bool one_thread = false;
};

// Calls `run` with the method that the heuristic, or the thread's Chooser, picks.
void RunChosenAttention(const AttentionCall& call, FunctionRef<void(AttentionMethod)> run);

}  // namespace aoti::shim::cpu
