// Attention for one head, on raw pointers and strides, on the calling thread.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "aoti_shim/cpu/gemm/float_product.h"
#include "aoti_shim/cpu/simd/gemm_problem.h"

namespace aoti::shim::cpu {

// out = softmax(scale * query key^T + mask) value, for a run of one head's queries.
//
// A query whose scores are all minus infinity gets zeros and a logsumexp of 0.
template <typename T>
struct Head {
  // Keys and values can be a long cache, so the float32 kernels read narrower ones as they are.
  using Stored = std::conditional_t<std::is_same_v<T, float>, Factor, Matrix<const T>>;

  // The problem for `count` of the queries, from `first`.
  Head Queries(int64_t first, int64_t count) const {
    Head part = *this;
    part.queries = count;
    part.first_query += first;
    part.query = query.From(first, 0);
    part.mask = mask.From(first, 0);
    part.out = out.From(first, 0);
    part.logsumexp = logsumexp.From(first, 0);
    return part;
  }

  int64_t KeysVisibleTo(int64_t row) const {
    return causal ? std::min(keys, first_query + row + 1) : keys;
  }
  // How many keys the last query, which sees the most, attends to.
  int64_t VisibleKeys() const { return KeysVisibleTo(queries - 1); }

  int64_t queries = 0;
  int64_t keys = 0;
  int64_t features = 0;
  int64_t first_query = 0;  // The position of row 0 in the whole sequence.
  bool causal = false;      // Whether a query ignores the keys past its position.
  T scale = 1;
  Matrix<const T> query;  // [queries, features]
  Stored key;             // [keys, features]
  Stored value;           // [keys, features]
  Matrix<const T> mask;   // [queries, keys], or absent.
  Matrix<T> out;          // [queries, features]
  Matrix<T> logsumexp;    // [queries, 1]
};

// Runs of this many queries fill the kernels' vectors on every instruction set.
inline constexpr int64_t kQueryBlock = 48;
// The most queries that one call of Attend takes.
inline constexpr int64_t kMaxQueryRun = 5 * kQueryBlock;
// The scores of this many keys stay in the level-1 cache.
inline constexpr int64_t kKeyBlock = 64;

enum class HeadKernel : uint8_t {
  kDots,          // A few queries at a time.
  kPanels,        // A vector of queries at a time. Keys and values must be float32.
  kCopiedPanels,  // The same, on dense copies of each block of keys and values.
};

// How many elements of workspace Attend needs: a whole number of cache lines.
int64_t AttentionWorkspaceSize(int64_t queries, int64_t keys, int64_t features);

// Every matrix but the mask must have unit column stride, and `workspace` must
// be aligned to 64 bytes. The float version is tuned.
void Attend(const Head<float>& head, HeadKernel kernel, float* workspace);
void Attend(const Head<double>& head, double* workspace);

}  // namespace aoti::shim::cpu
