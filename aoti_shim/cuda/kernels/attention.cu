// Attention in one pass over the keys, with a running softmax, so that no matrix of scores is
// ever stored.
//
// A block takes 64 queries of one head, and each of its warps keeps 16 of them, their scores and
// their outputs in registers. Keys and values pass through shared memory a tile at a time.
//
// Decoding a small batch gives too few blocks to fill a device. The keys are then split among
// blocks too, and a second kernel merges their sums.

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "aoti_shim/cuda/kernels/kernels.h"
#include "aoti_shim/cuda/kernels/launch.cuh"
#include "aoti_shim/cuda/kernels/warp_product.cuh"

namespace aoti::shim::cuda {
namespace {

constexpr int kThreads = 4 * kWarpSize;
constexpr int kQueries = 64;
// Added to each row in shared memory, so that the lanes of a warp read from different banks.
constexpr int kPadding = 8;

__host__ __device__ constexpr int CeilDiv(int a, int b) { return (a + b - 1) / b; }

// exp(x), for x <= 0. The base changes last: masks hold the lowest float, which would overflow.
__device__ float Exp(float x) { return exp2f(x * 1.44269504088896341F); }

struct SplitProblem {
  // What one part leaves for a query: its sums, its greatest score and its total weight.
  __device__ float* PartOf(int64_t query, int part) const {
    return partial + (query * parts + part) * (whole.value_features + 2);
  }

  AttentionProblem whole;
  int parts = 1;
  int keys_per_part = 0;
  float* partial = nullptr;  // Null if there is one part.
};

// What one thread does. Features go kWidth at a time: those of wide queries and keys in turn, and
// those of wide values in blocks of their own.
template <typename T, int kWidth>
class Attender {
 public:
  static constexpr int kKeys = 128 / sizeof(T);

  struct alignas(kAttentionRowBytes) Tiles {
    std::array<std::array<T, kWidth + kPadding>, kKeys> keys;
    std::array<std::array<T, kKeys + kPadding>, kWidth> values;  // Transposed.
  };

  static int64_t CountBlocks(const AttentionProblem& p) {
    return int64_t{p.batch} * p.heads * CeilDiv(p.value_features, kWidth) *
           CeilDiv(p.queries, kQueries);
  }

  __device__ Attender(const SplitProblem& split, Tiles& tiles)
      : split_(split), p_(split.whole), tiles_(tiles) {
    int rest = static_cast<int>(blockIdx.x);
    const auto take = [&](int count) {
      const int index = rest % count;
      rest /= count;
      return index;
    };
    part_ = take(split.parts);
    // Under a causal mask the last queries take longest, so they start first.
    const int query_tiles = CeilDiv(p_.queries, kQueries);
    first_query_ = (query_tiles - 1 - take(query_tiles)) * kQueries;
    first_value_feature_ = take(CeilDiv(p_.value_features, kWidth)) * kWidth;
    head_ = take(p_.heads);
    batch_ = rest;
  }

  __device__ void Run() {
    const int begin = max(first_query_ + p_.lowest, 0) + part_ * split_.keys_per_part;
    int end = min(first_query_ + kQueries + p_.highest, p_.keys);
    if (part_ + 1 < split_.parts) end = min(end, begin + split_.keys_per_part);
    // A warp without queries only helps to load the tiles.
    const bool has_queries = first_query_ + Warp() * 16 < p_.queries;
    const bool is_wide = p_.features > kWidth;
    if (!is_wide) LoadQueries(0);

    for (int first_key = begin; first_key < end; first_key += kKeys) {
      Scores scores{};
      for (int feature = 0; feature < p_.features; feature += kWidth) {
        __syncthreads();  // Every warp has finished with the tiles.
        LoadKeys(first_key, feature);
        if (feature == 0) LoadValues(first_key);
        if (is_wide) LoadQueries(feature);
        __syncthreads();
        if (has_queries) AddScores(scores, p_.features - feature);
      }
      if (!has_queries) continue;
      ScaleAndMask(scores, first_key);
      Exponentiate(scores);
      AddValues(scores);
    }
    if (has_queries) WriteResults();
  }

 private:
  static constexpr int kChunk = kAttentionRowBytes / sizeof(T);  // The elements of one load.
  using Scores = std::array<SumTile, kKeys / 8>;

  __device__ static int Warp() { return static_cast<int>(threadIdx.x) / kWarpSize; }
  // The row, and the first of the two columns, that this lane holds of each 8 x 8 block.
  __device__ static int LaneRow() { return static_cast<int>(threadIdx.x) % kWarpSize / 4; }
  __device__ static int LaneColumn() { return static_cast<int>(threadIdx.x) % 4 * 2; }
  // One of this lane's two queries.
  __device__ int Query(int which) const {
    return first_query_ + Warp() * 16 + which * 8 + LaneRow();
  }

  template <typename Element>
  __device__ Element* RowOf(const Heads& heads, int head, int row) const {
    return static_cast<Element*>(heads.data) + batch_ * heads.strides[0] + head * heads.strides[1] +
           row * heads.strides[2];
  }

  // Zeros lie beyond the last key and the last feature.
  __device__ uint4 LoadChunk(const Heads& heads, int key, int feature, int features) const {
    if (key >= p_.keys || feature >= features) return {};
    return *reinterpret_cast<const uint4*>(RowOf<T>(heads, head_ / p_.heads_per_key, key) +
                                           feature);
  }

  __device__ void LoadQueries(int first_feature) {
#pragma unroll
    for (int step = 0; step < kWidth / 16; ++step) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int query = Query(i % 2);
        const int feature = first_feature + step * 16 + i / 2 * 8 + LaneColumn();
        queries_[step][i] =
            query < p_.queries && feature < p_.features
                ? *reinterpret_cast<const Pair<T>*>(RowOf<T>(p_.query, head_, query) + feature)
                : Pair<T>{T(0.0F), T(0.0F)};
      }
    }
  }

  __device__ void LoadKeys(int first_key, int first_feature) {
#pragma unroll
    for (int round = 0; round < kKeys * kWidth / kChunk / kThreads; ++round) {
      const int chunk = round * kThreads + static_cast<int>(threadIdx.x);
      const int key = chunk / (kWidth / kChunk);
      const int feature = chunk % (kWidth / kChunk) * kChunk;
      *reinterpret_cast<uint4*>(&tiles_.keys[key][feature]) =
          LoadChunk(p_.key, first_key + key, first_feature + feature, p_.features);
    }
  }

  // Neighbouring lanes take neighbouring keys, so that their stores fall in different banks.
  __device__ void LoadValues(int first_key) {
#pragma unroll
    for (int round = 0; round < kKeys * kWidth / kChunk / kThreads; ++round) {
      const int chunk = round * kThreads + static_cast<int>(threadIdx.x);
      const int key = chunk % kKeys;
      const int feature = chunk / kKeys * kChunk;
      const uint4 bits =
          LoadChunk(p_.value, first_key + key, first_value_feature_ + feature, p_.value_features);
      std::array<T, kChunk> elements;
      memcpy(static_cast<void*>(elements.data()), &bits, sizeof(bits));
#pragma unroll
      for (int i = 0; i < kChunk; ++i) tiles_.values[feature + i][key] = elements[i];
    }
  }

  // Rows 8 * `block` and on of a tile, from column 16 * `step`.
  template <typename Tile>
  __device__ static RightTile<T> Fragment(const Tile& tile, int block, int step) {
    const T* const row = &tile[block * 8 + LaneRow()][step * 16 + LaneColumn()];
    return {*reinterpret_cast<const Pair<T>*>(row), *reinterpret_cast<const Pair<T>*>(row + 8)};
  }

  __device__ void AddScores(Scores& scores, int features) const {
#pragma unroll
    for (int step = 0; step < kWidth / 16; ++step) {
      if (step * 16 >= features) break;
#pragma unroll
      for (int block = 0; block < kKeys / 8; ++block) {
        MultiplyAdd<T>(scores[block], queries_[step], Fragment(tiles_.keys, block, step));
      }
    }
  }

  __device__ void ScaleAndMask(Scores& scores, int first_key) const {
#pragma unroll
    for (int which = 0; which < 2; ++which) {
      const int query = Query(which);
      const int first = query + p_.lowest;
      const int last = query < p_.queries ? min(query + p_.highest, p_.keys - 1) : -1;
      const T* const bias = p_.bias.data != nullptr ? RowOf<T>(p_.bias, head_, query) : nullptr;
#pragma unroll
      for (int i = 0; i < kKeys / 4; ++i) {
        const int key = first_key + i / 2 * 8 + LaneColumn() + i % 2;
        float& score = scores[i / 2][which * 2 + i % 2];
        score *= p_.scale;
        if (key < first || key > last) {
          score = -INFINITY;
        } else if (bias != nullptr) {
          score += static_cast<float>(bias[key * p_.bias.strides[3]]);
        }
      }
    }
  }

  // Turns scores into weights relative to the greatest score so far, and rescales the sums so far.
  __device__ void Exponentiate(Scores& scores) {
#pragma unroll
    for (int which = 0; which < 2; ++which) {
      float greatest = greatest_[which];
#pragma unroll
      for (int i = 0; i < kKeys / 4; ++i) {
        greatest = fmaxf(greatest, scores[i / 2][which * 2 + i % 2]);
      }
      // Four neighbouring lanes share each query.
      greatest = fmaxf(greatest, __shfl_xor_sync(kAllLanes, greatest, 1));
      greatest = fmaxf(greatest, __shfl_xor_sync(kAllLanes, greatest, 2));
      const float origin = greatest == -INFINITY ? 0 : greatest;
      const float correction = Exp(greatest_[which] - origin);
      greatest_[which] = greatest;

      totals_[which] *= correction;
#pragma unroll
      for (int i = 0; i < kWidth / 4; ++i) outputs_[i / 2][which * 2 + i % 2] *= correction;
#pragma unroll
      for (int i = 0; i < kKeys / 4; ++i) {
        float& score = scores[i / 2][which * 2 + i % 2];
        score = Exp(score - origin);
        totals_[which] += score;
      }
    }
  }

  // Two neighbouring blocks of weights lie in the lanes just as the left side of a product must.
  __device__ void AddValues(const Scores& weights) {
#pragma unroll
    for (int step = 0; step < kKeys / 16; ++step) {
      LeftTile<T> left;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const SumTile& block = weights[step * 2 + i / 2];
        left[i] = {T(block[i % 2 * 2]), T(block[i % 2 * 2 + 1])};
      }
#pragma unroll
      for (int block = 0; block < kWidth / 8; ++block) {
        if (first_value_feature_ + block * 8 >= p_.value_features) break;
        MultiplyAdd<T>(outputs_[block], left, Fragment(tiles_.values, block, step));
      }
    }
  }

  __device__ void WritePart(int which, float total) const {
    float* const part =
        split_.PartOf((int64_t{batch_} * p_.heads + head_) * p_.queries + Query(which), part_);
#pragma unroll
    for (int i = 0; i < kWidth / 4; ++i) {
      const int feature = first_value_feature_ + i / 2 * 8 + LaneColumn() + i % 2;
      if (feature < p_.value_features) part[feature] = outputs_[i / 2][which * 2 + i % 2];
    }
    if (first_value_feature_ != 0 || LaneColumn() != 0) return;
    part[p_.value_features] = greatest_[which];
    part[p_.value_features + 1] = total;
  }

  __device__ void WriteResults() const {
#pragma unroll
    for (int which = 0; which < 2; ++which) {
      float total = totals_[which];
      total += __shfl_xor_sync(kAllLanes, total, 1);
      total += __shfl_xor_sync(kAllLanes, total, 2);
      if (Query(which) >= p_.queries) continue;
      if (split_.partial != nullptr) {
        WritePart(which, total);
        continue;
      }
      const float reciprocal = total == 0 ? 0 : 1 / total;
      T* const row = RowOf<T>(p_.output, head_, Query(which));
#pragma unroll
      for (int i = 0; i < kWidth / 4; ++i) {
        const int feature = first_value_feature_ + i / 2 * 8 + LaneColumn() + i % 2;
        if (feature >= p_.value_features) continue;
        row[feature * p_.output.strides[3]] = T(outputs_[i / 2][which * 2 + i % 2] * reciprocal);
      }
      if (p_.logsumexp.data != nullptr && first_value_feature_ == 0 && LaneColumn() == 0) {
        *RowOf<float>(p_.logsumexp, head_, Query(which)) =
            total == 0 ? 0 : greatest_[which] + logf(total);
      }
    }
  }

  const SplitProblem& split_;
  const AttentionProblem& p_;
  Tiles& tiles_;
  int part_;
  int batch_;
  int head_;
  int first_query_;
  int first_value_feature_;

  std::array<LeftTile<T>, kWidth / 16> queries_;
  std::array<SumTile, kWidth / 8> outputs_{};
  // For each of the lane's two queries. A total covers the lane's own keys alone.
  std::array<float, 2> greatest_ = {-INFINITY, -INFINITY};
  std::array<float, 2> totals_{};
};

template <typename T, int kWidth>
__global__ void __launch_bounds__(kThreads) Attend(SplitProblem problem) {
  __shared__ typename Attender<T, kWidth>::Tiles tiles;
  Attender<T, kWidth>(problem, tiles).Run();
}

// Brings the parts of one output to one scale, and adds them up.
template <typename T>
struct MergeParts {
  __device__ void operator()(int64_t i) const {
    const AttentionProblem& p = split.whole;
    const int64_t query = i / p.value_features;
    const int64_t feature = i % p.value_features;
    float greatest = -INFINITY;
    for (int part = 0; part < split.parts; ++part)
      greatest = fmaxf(greatest, split.PartOf(query, part)[p.value_features]);
    const float origin = greatest == -INFINITY ? 0 : greatest;
    float sum = 0;
    float total = 0;
    for (int part = 0; part < split.parts; ++part) {
      const float* const values = split.PartOf(query, part);
      const float factor = Exp(values[p.value_features] - origin);
      sum += factor * values[feature];
      total += factor * values[p.value_features + 1];
    }
    const auto row = [&](const Heads& heads) {
      return query / p.queries / p.heads * heads.strides[0] +
             query / p.queries % p.heads * heads.strides[1] + query % p.queries * heads.strides[2];
    };
    static_cast<T*>(p.output.data)[row(p.output) + feature * p.output.strides[3]] =
        T(total == 0 ? 0 : sum / total);
    if (p.logsumexp.data != nullptr && feature == 0) {
      static_cast<float*>(p.logsumexp.data)[row(p.logsumexp)] =
          total == 0 ? 0 : greatest + logf(total);
    }
  }

  SplitProblem split;
};

template <typename T, int kWidth>
cudaError_t LaunchAtWidth(const AttentionProblem& problem, const GetScratch& scratch,
                          cudaStream_t stream) {
  constexpr int kEnoughBlocks = 256;  // Two for each multiprocessor of a large device.
  constexpr int kLeastKeys = 256;     // Whole tiles, so that no two parts share one.
  static_assert(kLeastKeys % Attender<T, kWidth>::kKeys == 0);
  const int64_t blocks = Attender<T, kWidth>::CountBlocks(problem);
  const auto most_parts =
      static_cast<int>(std::min<int64_t>(kEnoughBlocks / blocks, problem.keys / kLeastKeys));
  SplitProblem split = {problem};
  if (most_parts < 2) return Launch(Attend<T, kWidth>, blocks, kThreads, stream, split);

  split.keys_per_part = CeilDiv(problem.keys, most_parts * kLeastKeys) * kLeastKeys;
  split.parts = CeilDiv(problem.keys, split.keys_per_part);
  const int64_t queries = int64_t{problem.batch} * problem.heads * problem.queries;
  split.partial = static_cast<float*>(
      scratch(queries * split.parts * (problem.value_features + 2) * sizeof(float)));
  const cudaError_t status =
      Launch(Attend<T, kWidth>, blocks * split.parts, kThreads, stream, split);
  if (status != cudaSuccess) return status;
  return ForEachIndex(queries * problem.value_features, stream, MergeParts<T>{split});
}

template <typename T>
cudaError_t LaunchFor(const AttentionProblem& problem, const GetScratch& scratch,
                      cudaStream_t stream) {
  return problem.features <= 64 && problem.value_features <= 64
             ? LaunchAtWidth<T, 64>(problem, scratch, stream)
             : LaunchAtWidth<T, 128>(problem, scratch, stream);
}

}  // namespace

cudaError_t LaunchAttention(const AttentionProblem& problem, const GetScratch& scratch,
                            cudaStream_t stream) {
  if (problem.dtype == DType::kFloat16) return LaunchFor<__half>(problem, scratch, stream);
  if (problem.dtype == DType::kBFloat16) return LaunchFor<__nv_bfloat16>(problem, scratch, stream);
  return LaunchFor<float>(problem, scratch, stream);
}

}  // namespace aoti::shim::cuda
