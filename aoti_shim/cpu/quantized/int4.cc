#include "aoti_shim/cpu/quantized/int4.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/packed/linear.h"
#include "aoti_shim/cpu/packed/staged_input.h"
#include "aoti_shim/cpu/quantized/int4_evidence.h"
#include "aoti_shim/cpu/quantized/operands.h"
#include "aoti_shim/cpu/simd/gemm_problem.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

constexpr int64_t kOutputMultiple = 16;

// Turns PyTorch's packing into ours.
class Repacker {
 public:
  Repacker(const Tensor& packed, const Tensor& scales_and_zeros, int64_t group_size,
           Int4Layout from)
      : bytes_(Contiguous(packed)),
        paired_(scales_and_zeros.dtype() == DType::kBFloat16),
        factors_(paired_ ? Contiguous(scales_and_zeros) : ToFloats(scales_and_zeros)),
        from_(from),
        layout_{.format = WordFormat::kInt4,
                .group_outputs = packed.size(0),
                .tap_depth = 2 * packed.size(1),
                .for_digits = true,
                .scale_group = group_size,
                .factor_rows = paired_ ? 1 : 2} {}

  const PanelLayout& layout() const { return layout_; }

  void operator()(int64_t panel, PanelRows to) const {
    const IndexRange outputs = layout_.OutputsOf(panel);
    if (outputs.size() < to.width) std::fill_n(to.words, layout_.rows() * to.width, 0);
    for (int64_t k = 0; k < layout_.tap_depth; k += 8, to = to.From(1)) {
      if (k % layout_.scale_group == 0) {
        PackFactors(k / layout_.scale_group, outputs, to);
        to = to.From(layout_.factor_rows);
      }
      PackStep(k, outputs, to.words);
    }
  }

 private:
  void PackFactors(int64_t group, IndexRange outputs, PanelRows to) const {
    const int64_t first = group * layout_.group_outputs + outputs.begin;
    const uint32_t* const from = factors_.data<uint32_t>() + first * layout_.factor_rows;
    if (paired_) {
      std::memcpy(to.words, from, outputs.size() * sizeof(uint32_t));
      return;
    }
    for (int64_t j = 0; j < outputs.size(); ++j) {
      to.words[j] = from[2 * j];
      to.words[to.width + j] = from[2 * j + 1];
    }
  }

  void PackStep(int64_t k, IndexRange outputs, uint32_t* to) const {
    const int64_t size = from_.block_size;
    for (int64_t col = outputs.begin / size * size; col < outputs.end; col += size) {
      const int64_t width = std::min(size, layout_.group_outputs - col);
      const int64_t half = width / 2;
      std::array<uint32_t, kAvx512Int4Layout.block_size> words;
      PackingKernels::Best().pack_nibbles(bytes_.data<uint8_t>() + col * bytes_.size(1) + k * half,
                                          half, std::min<int64_t>(8, layout_.tap_depth - k), half,
                                          words.data(), words.data() + half);
      const int64_t first = std::max(col, outputs.begin) - col;
      const int64_t last = std::min(col + width, outputs.end) - col;
      uint32_t* const target = to + (col + first - outputs.begin);
      if (!from_.pairs_neighbours(width)) {
        std::copy(words.data() + first, words.data() + last, target);
        continue;
      }
      for (int64_t j = first; j < last; ++j) target[j - first] = words[j / 2 + j % 2 * half];
    }
  }

  Tensor bytes_;
  bool paired_;
  Tensor factors_;
  Int4Layout from_;
  PanelLayout layout_;
};

// A number that no other constant has had, unlike its address.
int64_t IdentityOf(const Tensor& constant) {
  static std::atomic<int64_t> next = 0;
  return DeriveFrom(constant, {}, [] { return next++; });
}

void RebuildPacked(const PackedWeight& packed, IntSpan options, const Tensor& to) {
  const Tensor levels = Cast(UnpackMatrix(packed, /*as_levels=*/true), DType::kInt32);
  Copy(to, PackInt4(levels, {options[0], options[1] != 0}));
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
  ParallelFor(0, CeilDiv(n, size), CeilDiv(kElementGrain, k * size + 1),
              [&](int64_t first, int64_t last) {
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

  if (self.numel() == 0 || n == 0) return Zeros(self.dtype(), {self.size(0), n});
  const Int4Layout layout = known_layout ? *known_layout : LayoutOf(packed, group_size);
  Tensor result = Tensor::Empty(self.dtype(), {self.size(0), n});
  const auto multiply = [&](const Panels& panels) {
    WeightOnlyLinear(self, packed, panels, {.out = RowsOf(result)});
  };
  if (packed.is_constant() && scales_and_zeros.is_constant()) {
    const auto make = [&](const Tensor& readable, const WeightHome* home) {
      const Repacker repacker(readable, scales_and_zeros, group_size, layout);
      return PackedWeight(repacker.layout(), repacker, home);
    };
    const Dims options = {layout.block_size, int64_t{layout.vectorized}, group_size,
                          IdentityOf(scales_and_zeros)};
    multiply(KeepPacked(packed, options, make, RebuildPacked).panels());
  } else {
    const Repacker repacker(KeptReadable(packed), scales_and_zeros, group_size, layout);
    const PanelPacker packer = repacker;
    multiply({repacker.layout(), nullptr, &packer});
  }
  return result;
}

}  // namespace aoti::shim::cpu
