#include "aoti_shim/cpu/attention/attention.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/attention/candidates.h"
#include "aoti_shim/cpu/attention/head.h"
#include "aoti_shim/cpu/attention/operands.h"
#include "aoti_shim/threads/parallel.h"
#include "base/fail.h"

namespace aoti::shim::cpu {
namespace {

// About how many multiply-adds repay handing work to another thread.
constexpr double kGrain = 64 * 1024;

template <typename T>
Head<T>::Stored StoredHeadOf(const Tensor& tensor, int64_t batch, int64_t head) {
  if constexpr (std::is_same_v<T, float>) {
    return Factor{tensor.data(), tensor.stride(2), 1, tensor.dtype()}.Advanced(
        batch * tensor.stride(0) + head * tensor.stride(1));
  } else {
    return HeadOf<const T>(tensor, batch, head);
  }
}

// Checked tensors, with the mask expanded. All but the key and the value have the compute dtype.
struct Operands {
  Tensor query;
  Tensor key;
  Tensor value;
  Tensor mask;
  Tensor out;
  Tensor logsumexp;
  bool causal;
  double scale;
};

template <typename T>
Head<T> HeadAt(const Operands& operands, int64_t batch, int64_t head) {
  const int64_t group = head / (operands.query.size(1) / operands.key.size(1));
  return {.queries = operands.query.size(2),
          .keys = operands.key.size(2),
          .features = operands.query.size(3),
          .causal = operands.causal,
          .scale = static_cast<T>(operands.scale),
          .query = HeadOf<const T>(operands.query, batch, head),
          .key = StoredHeadOf<T>(operands.key, batch, group),
          .value = StoredHeadOf<T>(operands.value, batch, group),
          .mask = HeadOf<const T>(operands.mask, batch, head),
          .out = HeadOf<T>(operands.out, batch, head),
          .logsumexp = HeadOf<T>(operands.logsumexp, batch, head)};
}

// With one query, the heads of a group become the queries of one head, so that each key and value
// is read once.
void MergeGroups(Operands& operands) {
  const int64_t groups = operands.key.size(1);
  const int64_t size = operands.query.size(1) / groups;
  if (operands.query.size(2) != 1 || size == 1 || operands.causal) return;
  for (Tensor* tensor : {&operands.query, &operands.mask, &operands.out, &operands.logsumexp}) {
    if (!tensor->defined()) continue;
    Dims sizes = tensor->sizes();
    Dims strides = tensor->strides();
    sizes[1] = groups;
    sizes[2] = size;
    strides[2] = strides[1];
    strides[1] *= size;
    *tensor = tensor->AsStrided(sizes, strides, tensor->offset());
  }
}

// How many queries a thread takes at a time.
int64_t RunLength(int64_t all_heads, int64_t queries, int64_t threads) {
  const int64_t runs = CeilDiv(queries, kMaxQueryRun);
  if (threads == 1 || all_heads * runs >= 4 * threads) {
    return CeilDiv(queries, runs * kQueryBlock) * kQueryBlock;
  }
  // There are too few long runs to share out evenly.
  return std::min(kQueryBlock, CeilDiv(queries, CeilDiv(threads, all_heads)));
}

template <typename T>
void AttendAllHeads(const Operands& operands, HeadKernel kernel, int64_t threads) {
  const int64_t heads = operands.query.size(1);
  const int64_t all_heads = operands.query.size(0) * heads;
  const int64_t queries = operands.query.size(2);
  const int64_t run = RunLength(all_heads, queries, threads);
  const int64_t runs = CeilDiv(queries, run);
  const int64_t workspace_size =
      AttentionWorkspaceSize(run, operands.key.size(2), operands.query.size(3));
  const Scratch<T> workspaces(threads * workspace_size);
  // Causal runs differ in length, so threads take them as they go, longest first.
  std::atomic<int64_t> next_task = 0;
  ParallelFor(0, threads, 1, [&](int64_t thread, int64_t /*end*/) {
    T* const workspace = workspaces.data() + thread * workspace_size;
    for (int64_t task = next_task++; task < all_heads * runs; task = next_task++) {
      const int64_t first = (runs - 1 - task % runs) * run;
      const Head<T> head = HeadAt<T>(operands, task / runs / heads, task / runs % heads)
                               .Queries(first, std::min(run, queries - first));
      if constexpr (std::is_same_v<T, float>) {
        Attend(head, kernel, workspace);
      } else {
        Attend(head, workspace);
      }
    }
  });
}

void AttendAll(Operands operands) {
  const Tensor query = operands.query;
  MergeGroups(operands);
  const IntSpan sizes = operands.query.sizes();
  // A few queries take as long as several, since they read as much.
  const double shares = static_cast<double>(sizes[0] * sizes[1] * std::max<int64_t>(sizes[2], 8)) *
                        static_cast<double>(operands.key.size(2) * sizes[3]) / kGrain;
  const AttentionCall call = {
      query,           operands.key, operands.value, operands.mask.defined(),
      operands.causal, sizes[2],     shares >= 2};
  RunChosenAttention(call, [&](AttentionMethod method) {
    const auto threads =
        static_cast<int64_t>(std::clamp<double>(shares, 1, method.one_thread ? 1 : MaxThreads()));
    (query.dtype() == DType::kFloat32 ? AttendAllHeads<float>
                                      : AttendAllHeads<double>)(operands, method.kernel, threads);
  });
}

}  // namespace

std::array<Tensor, 2> FlashAttention(const Tensor& query, const Tensor& key, const Tensor& value,
                                     double dropout, bool causal, const Tensor& mask,
                                     std::optional<double> scale) {
  CheckAttention(query, key, value, dropout, mask);
  const DType dtype = AttentionType(query.dtype());
  const int64_t batch = query.size(0);
  const int64_t heads = query.size(1);
  const int64_t queries = query.size(2);
  const Tensor out = EmptyLike(query, query.dtype());
  const bool in_place = dtype == out.dtype() && HasDenseFeatures(out);
  const Operands operands = {
      .query = Cast(WithDenseFeatures(query), dtype),
      .key = WithDenseFeatures(key),
      .value = WithDenseFeatures(value),
      .mask =
          mask.defined() ? Expand(Cast(mask, dtype), {batch, heads, queries, key.size(2)}) : mask,
      .out = in_place ? out : Tensor::Empty(dtype, out.sizes()),
      // PyTorch's layout interleaves the heads, which would make threads share cache lines.
      .logsumexp = Tensor::Empty(dtype, {batch, heads, queries}),
      .causal = causal,
      .scale = scale.value_or(1 / std::sqrt(static_cast<double>(query.size(3))))};
  if (operands.logsumexp.numel() > 0) AttendAll(operands);
  if (!in_place) Copy(out, operands.out);
  const Tensor logsumexp = Transpose(Tensor::Empty(dtype, {batch, queries, heads}), 1, 2);
  Copy(logsumexp, operands.logsumexp);
  return {out, logsumexp};
}

}  // namespace aoti::shim::cpu
