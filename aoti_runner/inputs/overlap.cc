#include "aoti_runner/inputs/overlap.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "aoti_shim/core/strided_loop.h"

namespace aoti::runner {
namespace {

using shim::Tensor;

struct Bytes {
  intptr_t begin;
  intptr_t end;
};

// A caller's strides may be negative.
Bytes SpanOf(const Tensor& tensor) {
  const auto first = reinterpret_cast<intptr_t>(tensor.data());
  Bytes span{first, first + tensor.element_size()};
  for (size_t d = 0; d < tensor.sizes().size(); ++d) {
    const int64_t reach = (tensor.sizes()[d] - 1) * tensor.strides()[d] * tensor.element_size();
    (reach < 0 ? span.begin : span.end) += reach;
  }
  return span;
}

// Calls `visit` with the place in `window` of each byte of the tensor that lies there.
template <typename Visit>
void ForEachByte(const Tensor& tensor, Bytes window, Visit visit) {
  shim::ForEachRow({&tensor}, shim::kInOrder, [&](const shim::Row& row) {
    for (int64_t i = 0; i < row.count; ++i) {
      const auto element = reinterpret_cast<intptr_t>(&row.At<char>(0, i));
      const intptr_t end = std::min(element + tensor.element_size(), window.end);
      for (intptr_t at = std::max(element, window.begin); at < end; ++at) visit(at - window.begin);
    }
  });
}

}  // namespace

bool ShareMemory(const Tensor& a, const Tensor& b) {
  if (a.device() != b.device() || a.numel() == 0 || b.numel() == 0) return false;
  const Bytes first = SpanOf(a);
  const Bytes second = SpanOf(b);
  const Bytes common{std::max(first.begin, second.begin), std::min(first.end, second.end)};
  if (common.begin >= common.end) return false;
  if (a.is_dense() && b.is_dense()) return true;

  std::vector<bool> is_taken(common.end - common.begin);
  ForEachByte(a, common, [&](intptr_t place) { is_taken[place] = true; });
  bool shared = false;
  ForEachByte(b, common, [&](intptr_t place) { shared = shared || is_taken[place]; });
  return shared;
}

}  // namespace aoti::runner
