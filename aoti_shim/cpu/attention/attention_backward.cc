#include "aoti_shim/cpu/attention/attention_backward.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/memory_pool.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/attention/operands.h"
#include "aoti_shim/cpu/attention/score_gradient.h"
#include "aoti_shim/cpu/gemm/serial_gemm.h"
#include "aoti_shim/cpu/gemm/strided_gemm.h"
#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/reduce/reduce.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

// Two blocks of this size stay in the level-2 cache.
constexpr int64_t kQueries = 144;
constexpr int64_t kKeys = 192;
constexpr int64_t kWorkspaceFloats =
    kGemmWorkspaceFloats + 2 * kQueries * kKeys * (sizeof(double) / sizeof(float));

// All of the compute dtype. Each head has gradients of its own for the key and the value.
struct Operands {
  Tensor grad;
  Tensor query;
  Tensor key;
  Tensor value;
  Tensor mask;
  Tensor logsumexp;
  Tensor means;  // For each query, the sum of grad * out.
  std::array<Tensor, 3> results;
  bool causal;
  double scale;
};

void RunProduct(const GemmProblem<float>& problem, float* workspace) {
  SerialGemm(problem, workspace);
}
void RunProduct(const GemmProblem<double>& problem, float* workspace) {
  StridedGemm(problem, workspace);
}

template <typename T>
void BackThroughHead(const Operands& operands, int64_t batch, int64_t head, float* workspace) {
  const int64_t group = head / (operands.query.size(1) / operands.key.size(1));
  const int64_t queries = operands.query.size(2);
  const int64_t features = operands.query.size(3);
  const auto scale = static_cast<T>(operands.scale);
  const auto read = [&](const Tensor& tensor) { return HeadOf<const T>(tensor, batch, head); };
  const auto add = [&](int result, int64_t row, int64_t rows, int64_t depth, Matrix<T> a,
                       Matrix<const T> b, T factor) {
    const Matrix<T> sum = HeadOf<T>(operands.results[result], batch, head).From(row, 0);
    RunProduct(GemmProblem<T>{rows, features, depth, a.ReadOnly(), b, sum, sum.ReadOnly(), factor},
               workspace);
  };
  const Matrix<T> scores = {reinterpret_cast<T*>(workspace + kGemmWorkspaceFloats), kKeys, 1};
  const Matrix<T> slopes = scores.From(kQueries, 0);

  for (int64_t row = 0; row < queries; row += kQueries) {
    const int64_t rows = std::min(kQueries, queries - row);
    const Matrix<const T> query = read(operands.query).From(row, 0);
    const Matrix<const T> grad = read(operands.grad).From(row, 0);
    const int64_t keys = std::min(operands.key.size(2), operands.causal ? row + rows : INT64_MAX);
    for (int64_t col = 0; col < keys; col += kKeys) {
      const int64_t cols = std::min(kKeys, keys - col);
      const Matrix<const T> key = HeadOf<const T>(operands.key, batch, group).From(col, 0);
      const Matrix<const T> value = HeadOf<const T>(operands.value, batch, group).From(col, 0);
      RunProduct(GemmProblem<T>{rows, cols, features, query, key.Transposed(), scores,
                                read(operands.mask).From(row, col), scale},
                 workspace);
      RunProduct(GemmProblem<T>{rows, cols, features, grad, value.Transposed(), slopes}, workspace);
      for (int64_t i = 0; i < rows; ++i) {
        const int64_t seen =
            operands.causal ? std::clamp<int64_t>(row + i + 1 - col, 0, cols) : cols;
        BackThroughSoftmax(&scores(i, 0), &slopes(i, 0), seen, read(operands.logsumexp)(row + i, 0),
                           read(operands.means)(row + i, 0));
        std::fill_n(&scores(i, 0) + seen, cols - seen, T{0});
        std::fill_n(&slopes(i, 0) + seen, cols - seen, T{0});
      }
      add(0, row, rows, cols, slopes, key, scale);
      add(1, col, cols, rows, slopes.Transposed(), query, scale);
      add(2, col, cols, rows, scores.Transposed(), grad, 1);
    }
  }
}

void BackThroughAll(const Operands& operands) {
  const int64_t heads = operands.query.size(1);
  const int64_t tasks = operands.query.size(0) * heads;
  const int64_t threads = std::min<int64_t>(MaxThreads(), tasks);
  const auto run =
      operands.query.dtype() == DType::kFloat32 ? BackThroughHead<float> : BackThroughHead<double>;
  const Scratch<float> workspaces(threads * kWorkspaceFloats);
  std::atomic<int64_t> next_task = 0;
  ParallelFor(0, threads, 1, [&](int64_t thread, int64_t /*end*/) {
    for (int64_t task = next_task++; task < tasks; task = next_task++) {
      run(operands, task / heads, task % heads, workspaces.data() + thread * kWorkspaceFloats);
    }
  });
}

// Zeros of [batch, heads, length, features] in PyTorch's layout, which interleaves the heads.
Tensor NewGradient(DType dtype, const Tensor& like, int64_t heads) {
  return Transpose(Zeros(dtype, {like.size(0), like.size(2), heads, like.size(3)}), 1, 2);
}

// Adds up the gradients of the heads that share a key or a value.
Tensor SumGroups(const Tensor& of_heads, const Tensor& like) {
  const int64_t groups = like.size(1);
  if (of_heads.size(1) == groups) return Cast(of_heads, like.dtype());
  const Tensor grouped = View(Transpose(of_heads, 1, 2), {like.size(0), like.size(2), groups,
                                                          of_heads.size(1) / groups, like.size(3)});
  return Cast(Transpose(Sum(grouped, IntSpan{3}, false, std::nullopt), 1, 2), like.dtype());
}

}  // namespace

std::array<Tensor, 3> FlashAttentionBackward(const Tensor& grad, const Tensor& query,
                                             const Tensor& key, const Tensor& value,
                                             const Tensor& out, const Tensor& logsumexp,
                                             double dropout, bool causal, const Tensor& mask,
                                             std::optional<double> scale) {
  CheckAttention(query, key, value, dropout, mask);
  CheckGradient(grad, query.dtype(), query.sizes());
  const DType dtype = AttentionType(query.dtype());
  const int64_t heads = query.size(1);
  Require(out.sizes() == query.sizes() &&
              logsumexp.sizes() == IntSpan{query.size(0), heads, query.size(2)},
          "the results ", out, " and ", logsumexp, " do not suit the query ", query);
  const auto prepared = [dtype](const Tensor& tensor) {
    return Cast(WithDenseFeatures(tensor), dtype);
  };
  Operands operands = {
      .grad = prepared(grad),
      .query = prepared(query),
      .key = prepared(key),
      .value = prepared(value),
      .mask = mask.defined()
                  ? Expand(Cast(mask, dtype), {query.size(0), heads, query.size(2), key.size(2)})
                  : mask,
      .logsumexp = Cast(logsumexp, dtype),
      .results = {NewGradient(dtype, query, heads), NewGradient(dtype, key, heads),
                  NewGradient(dtype, value, heads)},
      .causal = causal,
      .scale = scale.value_or(1 / std::sqrt(static_cast<double>(query.size(3))))};
  operands.means = Sum(Multiply(operands.grad, Cast(out, dtype)), IntSpan{3}, false, std::nullopt);
  if (query.numel() > 0) BackThroughAll(operands);
  return {Cast(operands.results[0], query.dtype()), SumGroups(operands.results[1], key),
          SumGroups(operands.results[2], value)};
}

}  // namespace aoti::shim::cpu
