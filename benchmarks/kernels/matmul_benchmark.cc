// Times linear layers and attention.
//
// For AVX2 on a machine with AVX-512, set MAX_CPU_ISA=AVX2.
#include <benchmark/benchmark.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <vector>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/memory_pool.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/attention/attention.h"
#include "aoti_shim/cpu/gemm/matmul.h"

namespace aoti::shim {
namespace {

// As in a real model, a weight has left the level-2 cache before its next use.
constexpr int64_t kWeightBytes = int64_t{32} << 20;
constexpr int64_t kMaxWeights = 32;

Tensor Values(IntSpan sizes) {
  Tensor tensor = Tensor::Empty(DType::kFloat32, sizes);
  float* const data = tensor.data<float>();
  for (int64_t i = 0, count = tensor.numel(); i < count; ++i) data[i] = (i % 251 - 125) / 125.0F;
  return tensor;
}

// A [k, n] weight that is stored as [n, k] if `transposed`, as nn.Linear's is.
Tensor ConstantWeight(int64_t k, int64_t n, bool transposed, DType dtype) {
  const auto owner = std::make_shared<Tensor>(Cast(Values({k, n}), dtype));
  const Storage storage(owner->data(), k * n * ElementSize(dtype), {}, StorageKind::kConstantWeight,
                        owner);
  return {storage, dtype, {k, n}, transposed ? Dims{1, k} : Dims{n, 1}};
}

void ReportFlops(benchmark::State& state, int64_t multiply_adds) {
  state.counters["flops"] = {2.0 * multiply_adds, benchmark::Counter::kIsIterationInvariantRate};
}

void Linear(benchmark::State& state, DType dtype) {
  const int64_t m = state.range(0);
  const int64_t k = state.range(1);
  const int64_t n = state.range(2);
  const MemoryPool::Ptr pool = MemoryPool::Create();
  const MemoryPool::Scope scope(*pool);
  const Tensor input = Cast(Values({m, k}), dtype);
  const Tensor bias = Cast(Values({n}), dtype);
  const Tensor out = Cast(Values({m, n}), dtype);
  std::vector<Tensor> weights(
      std::clamp<int64_t>(kWeightBytes / (out.element_size() * k * n), 1, kMaxWeights));
  for (Tensor& weight : weights) weight = ConstantWeight(k, n, state.range(3) != 0, dtype);
  for (const Tensor& weight : weights) cpu::AddmmOut(out, bias, input, weight, 1, 1);
  while (state.KeepRunningBatch(std::ssize(weights))) {
    for (const Tensor& weight : weights) cpu::AddmmOut(out, bias, input, weight, 1, 1);
  }
  ReportFlops(state, m * k * n);
}

void LinearShapes(benchmark::Benchmark* suite) {
  suite->ArgNames({"m", "k", "n", "transposed"})->UseRealTime();
  suite->Args({8, 10, 16, 1})->Args({8, 16, 1, 1});  // A tiny MLP.
  suite->Args({128, 384, 384, 1})->Args({128, 384, 1536, 1})->Args({128, 1536, 384, 1});  // BERT.
  suite->Args({197, 768, 768, 1})->Args({1280, 384, 1536, 1});  // ViT, and a batch of BERT.
  suite->Args({32, 256, 256, 1})->Args({32, 256, 688, 1});      // A short prefill.
  suite->Args({1, 768, 3072, 1})->Args({8, 768, 3072, 1});      // Decoding.
  suite->Args({1, 768, 3072, 0})->Args({8, 768, 3072, 0})->Args({128, 768, 768, 0});  // GPT-2.
  suite->Args({128, 4096, 1024, 1})->Args({1024, 1024, 1024, 0});  // Rows that alias in the cache.
}

BENCHMARK_CAPTURE(Linear, float32, DType::kFloat32)->Apply(LinearShapes);
BENCHMARK_CAPTURE(Linear, bfloat16, DType::kBFloat16)->Apply(LinearShapes);

void Attention(benchmark::State& state) {
  const int64_t heads = state.range(0);
  const int64_t queries = state.range(1);
  const int64_t keys = state.range(2);
  const int64_t features = state.range(3);
  const MemoryPool::Ptr pool = MemoryPool::Create();
  const MemoryPool::Scope scope(*pool);
  const Tensor query = Transpose(Values({1, queries, heads, features}), 1, 2);
  const Tensor key = Transpose(Values({1, keys, heads / state.range(4), features}), 1, 2);
  const Tensor value = Clone(key);
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(cpu::FlashAttention(query, key, value, 0, false, {}, {}));
  }
  ReportFlops(state, 2 * heads * queries * keys * features);
}

BENCHMARK(Attention)
    ->ArgNames({"heads", "queries", "keys", "features", "group"})
    ->UseRealTime()
    ->Args({12, 128, 128, 32, 1})
    ->Args({12, 197, 197, 64, 1})
    ->Args({8, 32, 32, 32, 1})
    ->Args({12, 1, 512, 64, 1})
    ->Args({8, 1024, 1024, 128, 1})
    ->Args({32, 1, 2048, 128, 4});

}  // namespace
}  // namespace aoti::shim

int main(int argc, char** argv) {
  const char* const limit = std::getenv("MAX_CPU_ISA");
  if (limit != nullptr && std::string_view(limit) == "AVX2") hwy::DisableTargets(HWY_AVX3);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
