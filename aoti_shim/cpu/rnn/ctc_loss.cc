#include "aoti_shim/cpu/rnn/ctc_loss.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/simd/gemm_problem.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

template <typename T>
constexpr T kImpossible = -std::numeric_limits<T>::infinity();

template <typename T>
T LogSumExp(T a, T b, T c) {
  T largest = std::max({a, b, c});
  if (largest == kImpossible<T>) largest = 0;
  return std::log(std::exp(a - largest) + std::exp(b - largest) + std::exp(c - largest)) + largest;
}

// The states of an alignment are the target's labels, with a blank before and after each.
template <typename T>
T NegativeLogLikelihood(Matrix<const T> log_probs, int64_t steps, IntSpan target, int64_t blank,
                        Matrix<T> alpha) {
  if (steps == 0) return target.empty() ? 0 : -kImpossible<T>;
  const int64_t last = 2 * std::ssize(target);
  const auto label = [&](int64_t state) { return state % 2 == 0 ? blank : target[state / 2]; };
  const auto reached = [&](int64_t step, int64_t state) {
    return state >= 0 ? alpha(step, state) : kImpossible<T>;
  };
  alpha(0, 0) = log_probs(0, blank);
  if (last > 0) alpha(0, 1) = log_probs(0, label(1));
  for (int64_t step = 1; step < steps; ++step) {
    for (int64_t state = 0; state <= last; ++state) {
      const bool may_skip_blank = state >= 2 && label(state) != label(state - 2);
      alpha(step, state) =
          log_probs(step, label(state)) +
          LogSumExp(reached(step - 1, state), reached(step - 1, state - 1),
                    may_skip_blank ? reached(step - 1, state - 2) : kImpossible<T>);
    }
  }
  return -LogSumExp(reached(steps - 1, last), reached(steps - 1, last - 1), kImpossible<T>);
}

// Each sequence's labels, in the contiguous int64 `targets`.
std::vector<IntSpan> SplitTargets(const Tensor& targets, IntSpan lengths, int64_t labels) {
  const bool padded = targets.rank() == 2;
  std::vector<IntSpan> result;
  result.reserve(lengths.size());
  int64_t start = 0;
  for (const int64_t length : lengths) {
    Require(length >= 0 && length <= (padded ? targets.size(1) : targets.size(0) - start),
            "the target lengths ", lengths, " do not fit ", targets);
    result.emplace_back(targets.data<int64_t>() + start, static_cast<size_t>(length));
    for (const int64_t label : result.back()) {
      Require(label >= 0 && label < labels, "expected a label below ", labels, ", got ", label);
    }
    start += padded ? targets.size(1) : length;
  }
  return result;
}

}  // namespace

std::array<Tensor, 2> CtcLoss(const Tensor& log_probs, const Tensor& targets, IntSpan input_lengths,
                              IntSpan target_lengths, int64_t blank) {
  CheckDType(log_probs.dtype(), {DType::kFloat32, DType::kFloat64});
  CheckDType(targets.dtype(), {DType::kInt32, DType::kInt64});
  Require(log_probs.rank() == 3, "expected log_probs [steps, batch, labels], got ", log_probs);
  const int64_t steps = log_probs.size(0);
  const int64_t batch = log_probs.size(1);
  const int64_t labels = log_probs.size(2);
  Require(blank >= 0 && blank < labels, "expected a blank below ", labels, ", got ", blank);
  Require(std::cmp_equal(input_lengths.size(), batch) &&
              std::cmp_equal(target_lengths.size(), batch) &&
              (targets.rank() == 1 || (targets.rank() == 2 && targets.size(0) == batch)),
          "expected the lengths and targets of ", batch, " sequences, got ", input_lengths, ", ",
          target_lengths, " and ", targets);
  const Tensor all_labels = Contiguous(Cast(targets, DType::kInt64));
  const std::vector<IntSpan> split = SplitTargets(all_labels, target_lengths, labels);
  int64_t states = 1;
  for (int64_t i = 0; i < batch; ++i) {
    Require(input_lengths[i] >= 0 && input_lengths[i] <= steps, "the input lengths ", input_lengths,
            " do not fit ", log_probs);
    states = std::max(states, 2 * target_lengths[i] + 1);
  }

  const Tensor losses = Tensor::Empty(log_probs.dtype(), {batch});
  const Tensor alpha = Tensor::Empty(log_probs.dtype(), {batch, steps, states});
  VisitDTypeIn<float, double>(log_probs.dtype(), [&]<typename T>() {
    Fill(alpha, kImpossible<T>);
    ParallelFor(0, batch, 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const Matrix<const T> sequence = {log_probs.data<T>() + i * log_probs.stride(1),
                                          log_probs.stride(0), log_probs.stride(2)};
        losses.data<T>()[i] =
            NegativeLogLikelihood<T>(sequence, input_lengths[i], split[i], blank,
                                     {alpha.data<T>() + i * steps * states, states, 1});
      }
    });
  });
  return {losses, alpha};
}

}  // namespace aoti::shim::cpu
