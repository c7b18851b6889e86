#include "aoti_shim/cpu/reduce/reduction.h"

#include <algorithm>
#include <array>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim::cpu {
namespace {

using Buffer = std::array<std::byte, kMaxSpanBytes>;

// Folds lanes of `terms` elements that are `stride` bytes apart. It halves long ones, so that the
// rounding error of a sum grows only with the logarithm of their length.
class Folder {
 public:
  Folder(const SpanKernel& kernel, int64_t element_size) : loop_(kernel.run), size_(element_size) {}

  // Many lanes at once, which start `step` bytes apart. They fit a Buffer.
  void Across(std::byte* out, std::byte* first, int64_t step, int64_t count, int64_t stride,
              int64_t terms) const {
    constexpr int64_t kLongestRun = 32;
    alignas(64) Buffer other;
    if (terms > kLongestRun) {
      const int64_t half = terms / 2;
      Across(out, first, step, count, stride, half);
      Across(other.data(), first + half * stride, step, count, stride, terms - half);
      return Combine(out, other.data(), count);
    }
    GatherElements(out, first, step, count, size_);
    for (int64_t k = 1; k < terms; ++k) {
      if (step != size_) GatherElements(other.data(), first + k * stride, step, count, size_);
      Combine(out, step == size_ ? first + k * stride : other.data(), count);
    }
  }

  // One lane, as a matrix whose columns are folded first.
  void Along(std::byte* out, std::byte* first, int64_t stride, int64_t terms) const {
    alignas(64) Buffer totals;
    alignas(64) Buffer rest;
    int64_t width = std::min(terms, kMaxSpanBytes / 4 / size_);
    Across(totals.data(), first, stride, width, width * stride, terms / width);
    if (const int64_t left = terms % width) {
      GatherElements(rest.data(), first + (terms - left) * stride, stride, left, size_);
      Combine(totals.data(), rest.data(), left);
    }
    for (int64_t half = width / 2; half > 0; width -= half, half = width / 2) {
      Combine(totals.data(), totals.data() + (width - half) * size_, half);
    }
    std::copy_n(totals.data(), size_, out);
  }

 private:
  void Combine(std::byte* totals, std::byte* terms, int64_t count) const {
    const std::array<void*, 3> spans = {totals, totals, terms};
    loop_(spans.data(), count);
  }

  SpanLoop loop_;
  int64_t size_;
};

// `result` is contiguous, with the sizes of `tensor` but for the last.
void FoldLastAxis(const SpanKernel& kernel, const Tensor& result, const Tensor& tensor) {
  constexpr int64_t kShortLane = 32;
  const int64_t size = tensor.element_size();
  const Folder folder(kernel, size);
  const Lanes lanes(tensor, tensor.rank() - 1);
  const int64_t stride = lanes.stride * size;
  ForEachRow({&result, &lanes.starts}, CeilDiv(kElementGrain, lanes.size), [&](const Row& row) {
    const bool along = lanes.size >= kShortLane && (stride < row.step[1] || row.count == 1);
    const int64_t group = along ? 1 : kMaxSpanBytes / size;
    for (int64_t i = 0; i < row.count; i += group) {
      std::byte* const out = row.data[0] + i * size;
      std::byte* const first = row.data[1] + i * row.step[1];
      if (along) {
        folder.Along(out, first, stride, lanes.size);
      } else {
        folder.Across(out, first, row.step[1], std::min(group, row.count - i), stride, lanes.size);
      }
    }
  });
}

Tensor FoldLanes(const SpanKernel& kernel, const Tensor& lanes) {
  constexpr int64_t kFewLanes = 64;
  constexpr int64_t kPiece = 4096;
  Dims sizes = lanes.sizes();
  const int64_t terms = sizes.back();
  sizes.erase(sizes.size() - 1);
  Tensor result = Tensor::Empty(kernel.output, sizes);
  if (result.numel() >= kFewLanes || terms < 16 * kPiece) {
    FoldLastAxis(kernel, result, lanes);
    return result;
  }
  // Too few to share among threads. Pieces of a fixed length give one result on any number.
  const int64_t pieces = terms / kPiece;
  Dims split = sizes;
  split.push_back(pieces);
  split.push_back(kPiece);
  sizes.push_back(pieces + terms % kPiece);
  const Tensor partial = Tensor::Empty(kernel.output, sizes);
  Copy(Narrow(partial, -1, 0, pieces),
       FoldLanes(kernel, View(Narrow(lanes, -1, 0, pieces * kPiece), split)));
  Copy(Slice(partial, -1, pieces, std::nullopt, 1),
       Slice(lanes, -1, pieces * kPiece, std::nullopt, 1));
  return FoldLanes(kernel, partial);
}

}  // namespace

Reduction::Reduction(const Tensor& self, IntSpan dims, bool keepdim) {
  const AxisSet reduced = dims.empty() ? ~AxisSet() : ToAxisSet(dims, self.rank());
  Dims order;
  Dims sizes;
  for (int64_t axis = 0; axis < self.rank(); ++axis) {
    if (!reduced[axis] || keepdim) result_sizes.push_back(reduced[axis] ? 1 : self.size(axis));
    if (reduced[axis]) continue;
    order.push_back(axis);
    sizes.push_back(self.size(axis));
  }
  // In the order of memory, in which they are likeliest to merge.
  const size_t kept = order.size();
  sizes.push_back(1);
  for (const int64_t axis : AxesByStride(self.sizes(), self.strides())) {
    if (!reduced[axis]) continue;
    order.insert(kept, axis);
    sizes.back() *= self.size(axis);
  }
  lanes = Reshape(Permute(self, order), sizes);
}

Tensor Reduction::Fold(Span<SpanKernel> kernels) const {
  const SpanKernel& kernel = ChooseKernel(kernels, lanes.dtype());
  return View(FoldLanes(kernel, Cast(lanes, kernel.input)), result_sizes);
}

}  // namespace aoti::shim::cpu
