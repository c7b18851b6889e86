// Attention for one head, on raw pointers and strides, on the calling thread.
#pragma once

#include <algorithm>
#include <cstdint>

#include "aoti_shim/cpu/gemm/gemm_problem.h"

namespace aoti::shim::cpu {

// out = softmax(scale * query key^T + mask) value, for a run of one head's queries.
//
// A query whose scores are all minus infinity gets zeros and a logsumexp of 0.
template <typename T>
struct Head {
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

  // How many keys the last query, which sees the most, attends to.
  int64_t VisibleKeys() const { return causal ? std::min(keys, first_query + queries) : keys; }

  int64_t queries = 0;
  int64_t keys = 0;
  int64_t features = 0;
  int64_t first_query = 0;  // The position of row 0 in the whole sequence.
  bool causal = false;      // Whether a query ignores the keys past its position.
  T scale = 1;
  Matrix<const T> query;  // [queries, features]
  Matrix<const T> key;    // [keys, features]
  Matrix<const T> value;  // [keys, features]
  Matrix<const T> mask;   // [queries, keys], or absent.
  Matrix<T> out;          // [queries, features]
  Matrix<T> logsumexp;    // [queries, 1]
};

// Runs of this many queries fill the kernels' vectors on every instruction set.
inline constexpr int64_t kQueryBlock = 48;

// How many elements of workspace Attend needs: a whole number of cache lines.
int64_t AttentionWorkspaceSize(int64_t keys, int64_t features);

// Every matrix but the mask must have unit column stride, and `workspace` must
// be aligned to 64 bytes. The float version is tuned.
void Attend(const Head<float>& head, float* workspace);
void Attend(const Head<double>& head, double* workspace);

}  // namespace aoti::shim::cpu
