#include "aoti_shim/cpu/quantized/int4.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/quantized/int4_evidence.h"
#include "aoti_shim/cpu/quantized/kernels.h"
#include "aoti_shim/cpu/quantized/operands.h"
#include "aoti_shim/cpu/quantized/panels.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

constexpr int64_t kOutputMultiple = 16;

// The Int4Block::factors of each block in turn, as [n, 2 * groups] floats.
Tensor ArrangeFactors(const Tensor& scales_and_zeros, Int4Layout layout) {
  const int64_t groups = scales_and_zeros.size(0);
  const int64_t n = scales_and_zeros.size(1);
  const Tensor pairs = ToFloats(scales_and_zeros);
  Tensor factors = Tensor::Empty(DType::kFloat32, {n, 2 * groups});
  auto* to = factors.data<float>();
  for (int64_t col = 0; col < n; col += layout.block_size) {
    const int64_t width = std::min(layout.block_size, n - col);
    for (int64_t group = 0; group < groups; ++group, to += 2 * width) {
      const float* const block = pairs.data<float>() + 2 * (group * n + col);
      for (int64_t j = 0; j < width; ++j) {
        const float* const pair = block + 2 * layout.OutputAt(j, width);
        to[j] = pair[0];
        to[width + j] = pair[1] - 8 * pair[0];
      }
    }
  }
  return factors;
}

struct PackedWeight {
  int64_t outputs() const { return bytes.size(0); }
  int64_t depth() const { return 2 * bytes.size(1); }

  Int4Block BlockAt(int64_t col) const {
    return {bytes.data<uint8_t>() + col * bytes.size(1),
            factors.data<float>() + col * factors.size(1), std::min(block_size, outputs() - col),
            depth(), group_size};
  }

  Tensor bytes;
  Tensor factors;
  int64_t block_size;
  int64_t group_size;
};

void MultiplyByDots(const Tensor& sums, const Tensor& x, const PackedWeight& weight) {
  const int64_t m = x.size(0);
  const int64_t k = weight.depth();
  const int64_t n = weight.outputs();
  const int64_t groups = CeilDiv(k, weight.group_size);
  const Tensor x_sums = Tensor::Empty(DType::kFloat32, {m, groups});
  ForEachRow(x_sums, [&](int64_t row, float* to) {
    const float* const values = x.data<float>() + row * k;
    for (int64_t first = 0; first < k; first += weight.group_size) {
      *to++ = std::reduce(values + first, values + std::min(first + weight.group_size, k));
    }
  });
  const int64_t size = weight.block_size;
  ParallelFor(0, CeilDiv(n, size), ProductGrain(m * k * size), [&](int64_t first, int64_t last) {
    for (int64_t col = first * size; col < last * size; col += size) {
      for (int64_t row = 0; row < m; ++row) {
        DotInt4(x.data<float>() + row * k, x_sums.data<float>() + row * groups, weight.BlockAt(col),
                sums.data<float>() + row * n + col);
      }
    }
  });
}

// The kernels give a block's outputs in the order of its half-bytes.
void RestoreOutputOrder(const Tensor& sums, Int4Layout layout) {
  const int64_t n = sums.size(1);
  ForEachRow(sums, [&](int64_t /*row*/, float* values) {
    std::array<float, kAvx512Int4Layout.block_size> block{};
    for (int64_t col = 0; col < n; col += layout.block_size) {
      const int64_t width = std::min(layout.block_size, n - col);
      if (!layout.pairs_neighbours(width)) continue;
      std::copy_n(values + col, width, block.begin());
      for (int64_t j = 0; j < width; ++j) values[col + layout.OutputAt(j, width)] = block[j];
    }
  });
}

}  // namespace

Tensor PackInt4(const Tensor& weight, Int4Layout layout) {
  CheckDType(weight.dtype(), {DType::kInt32});
  Require(weight.rank() == 2 && weight.size(0) % kOutputMultiple == 0 && weight.size(1) % 2 == 0,
          "expected an [n, k] weight with n a multiple of 16 and k even, got ", weight);
  const int64_t n = weight.size(0);
  const int64_t k = weight.size(1);
  const Matrix<const int32_t> from = {weight.data<int32_t>(), weight.stride(0), weight.stride(1)};
  Tensor packed = Tensor::Empty(DType::kUInt8, {n, k / 2});
  const int64_t size = layout.block_size;
  ParallelFor(0, CeilDiv(n, size), ProductGrain(k * size), [&](int64_t first, int64_t last) {
    for (int64_t col = first * size; col < last * size; col += size) {
      const int64_t width = std::min(size, n - col);
      uint8_t* to = packed.data<uint8_t>() + col * k / 2;
      for (int64_t row = 0; row < k; ++row) {
        for (int64_t j = 0; j < width / 2; ++j) {
          const int32_t low = from(col + layout.OutputAt(j, width), row);
          const int32_t high = from(col + layout.OutputAt(j + width / 2, width), row);
          *to++ = static_cast<uint8_t>(high << 4 | low);
        }
      }
    }
  });
  return packed;
}

Tensor MultiplyInt4(const Tensor& self, const Tensor& packed, int64_t group_size,
                    const Tensor& scales_and_zeros, std::optional<Int4Layout> known_layout) {
  CheckDType(self.dtype(), kActivations);
  CheckDType(packed.dtype(), {DType::kUInt8});
  Require(self.rank() == 2 && packed.rank() == 2 && self.size(1) == 2 * packed.size(1) &&
              packed.size(0) % kOutputMultiple == 0,
          "expected an [m, k] input and an [n, k / 2] weight with n a multiple of 16, got ", self,
          " and ", packed);
  Require(group_size == 32 || group_size == 64 || group_size == 128 || group_size == 256,
          "expected a group size of 32, 64, 128 or 256, got ", group_size);
  const int64_t n = packed.size(0);
  const Dims expected = {CeilDiv(self.size(1), group_size), n, 2};
  Require(expected == scales_and_zeros.sizes() && scales_and_zeros.dtype() == self.dtype(),
          "expected scales and zeros of the input's dtype and sizes ", IntSpan(expected), ", got ",
          scales_and_zeros);

  const Int4Layout layout = known_layout ? *known_layout : LayoutOf(packed, group_size);
  const PackedWeight weight = {
      Contiguous(packed),
      DeriveFrom(scales_and_zeros, {layout.block_size, int64_t{layout.vectorized}},
                 [&] { return ArrangeFactors(scales_and_zeros, layout); }),
      layout.block_size, group_size};
  const Tensor x = ToFloats(self);
  const Tensor sums = Zeros(DType::kFloat32, {x.size(0), n});
  if (x.size(0) <= kMaxDotRows) {
    MultiplyByDots(sums, x, weight);
  } else {
    AddPanelProducts(sums, x, layout.block_size, [&](const Panel& panel, float* buffer) {
      WidenInt4(weight.BlockAt(panel.col), panel.row, panel.rows, buffer);
      return Matrix<const float>{buffer, panel.cols, 1};
    });
  }
  RestoreOutputOrder(sums, layout);
  return Cast(sums, self.dtype());
}

}  // namespace aoti::shim::cpu
