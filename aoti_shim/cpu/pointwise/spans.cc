#include "aoti_shim/cpu/pointwise/spans.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/strided_loop.h"
#include "base/fail.h"

namespace aoti::shim::cpu {
namespace {

template <size_t kBytes>
void Gather(std::byte* to, const std::byte* from, int64_t step, int64_t count) {
  if (step == 0) {
    constexpr size_t kLine = 64;
    std::array<std::byte, kLine> repeated;
    for (size_t i = 0; i < kLine; i += kBytes) std::memcpy(&repeated[i], from, kBytes);
    for (; std::cmp_greater_equal(count * kBytes, kLine); count -= kLine / kBytes, to += kLine) {
      std::memcpy(to, repeated.data(), kLine);
    }
  }
  for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * kBytes, from + i * step, kBytes);
}

}  // namespace

void GatherElements(std::byte* to, const std::byte* from, int64_t step, int64_t count,
                    int64_t element_size) {
  if (step == element_size) {
    std::memcpy(to, from, count * element_size);
    return;
  }
  auto* gather = Gather<16>;
  if (element_size == 1) gather = Gather<1>;
  if (element_size == 2) gather = Gather<2>;
  if (element_size == 4) gather = Gather<4>;
  if (element_size == 8) gather = Gather<8>;
  gather(to, from, step, count);
}

void ForEachSpan(Span<const Tensor*> operands, SpanLoop loop) {
  int64_t widest = 1;
  for (const Tensor* operand : operands) widest = std::max(widest, operand->element_size());
  const int64_t longest = kMaxSpanBytes / widest;
  ForEachRow(operands, kElementGrain, [&](const Row& row) {
    alignas(64) std::array<std::array<std::byte, kMaxSpanBytes>, Row::kMaxOperands> copies;
    std::array<void*, Row::kMaxOperands> spans{};
    for (int64_t first = 0; first < row.count; first += longest) {
      const int64_t count = std::min(longest, row.count - first);
      for (size_t k = 0; k < operands.size(); ++k) {
        std::byte* const start = row.data[k] + first * row.step[k];
        const int64_t size = operands[k]->element_size();
        const bool is_dense = k == 0 || row.step[k] == size;
        spans[k] = is_dense ? start : copies[k].data();
        if (is_dense || (row.step[k] == 0 && first > 0)) continue;
        GatherElements(copies[k].data(), start, row.step[k], count, size);
      }
      loop(spans.data(), count);
    }
  });
}

const SpanKernel& ChooseKernel(Span<SpanKernel> kernels, DType dtype) {
  for (const DType type : {dtype, ComputeType(dtype)}) {
    for (const SpanKernel& kernel : kernels) {
      if (kernel.input == type) return kernel;
    }
  }
  Fail(ErrorCode::kUnsupported, "it cannot compute on ", dtype);
}

}  // namespace aoti::shim::cpu
