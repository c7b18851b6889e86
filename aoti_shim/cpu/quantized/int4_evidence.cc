#include "aoti_shim/cpu/quantized/int4_evidence.h"

#include <algorithm>
#include <optional>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/weight_home.h"
#include "aoti_shim/cpu/quantized/operands.h"
#include "base/fail.h"

namespace aoti::shim::cpu {
namespace {

constexpr int64_t kGroupsSampled = 512;
// With so few outputs, every layout is the same.
constexpr int64_t kNarrowest = 16;

struct Sample {
  int64_t groups = 0;
  int64_t partial = 0;  // Those that lack the least or the greatest level.
};

// Quantization maps each group's least value to 0 and its greatest to 15. Read with the wrong block
// size, a group is a mix of several, and often lacks one of the two.
Sample SampleGroups(const Tensor& packed, int64_t group_size, int64_t block_size) {
  const int64_t n = packed.size(0);
  const int64_t k = 2 * packed.size(1);
  Sample sample;
  for (int64_t col = 0; col < n && sample.groups < kGroupsSampled; col += block_size) {
    const int64_t row_bytes = std::min(block_size, n - col) / 2;
    const uint8_t* const block = packed.data<uint8_t>() + (col * k / 2);
    for (int64_t first = 0; first + group_size <= k && sample.groups < kGroupsSampled;
         first += group_size) {
      for (int64_t half = 0; half < 2 * row_bytes; ++half) {
        unsigned levels = 0;
        for (int64_t row = first; row < first + group_size; ++row) {
          levels |= 1U << ((block[(row * row_bytes) + (half / 2)] >> (4 * (half % 2))) & 15);
        }
        ++sample.groups;
        if ((levels & 0x8001) != 0x8001) ++sample.partial;
      }
    }
  }
  return sample;
}

// 0 if the values do not tell.
int64_t ShownBlockSize(const Tensor& packed, int64_t group_size) {
  const Tensor bytes = Contiguous(Readable(packed));
  const Sample wide = SampleGroups(bytes, group_size, kAvx512Int4Layout.block_size);
  const Sample narrow = SampleGroups(bytes, group_size, kAvx2Int4Layout.block_size);
  const auto beats = [](Sample one, Sample other) {
    return one.partial == 0 && other.partial >= std::max<int64_t>(other.groups / 10, 12);
  };
  if (beats(wide, narrow)) return kAvx512Int4Layout.block_size;
  return beats(narrow, wide) ? kAvx2Int4Layout.block_size : 0;
}

}  // namespace

Int4Layout LayoutOf(const Tensor& packed, int64_t group_size) {
  const std::optional<Int4Layout> stated = Int4LayoutScope::Current();
  // Weights that come with each call were packed by the caller, on this machine.
  if (packed.size(0) <= kNarrowest || (!packed.is_constant() && stated == HostInt4Layout())) {
    return HostInt4Layout();
  }
  const int64_t shown =
      DeriveFrom(packed, {group_size}, [&] { return ShownBlockSize(packed, group_size); });
  if (stated && (shown == 0 || shown == stated->block_size)) return *stated;
  if (shown == kAvx512Int4Layout.block_size) return kAvx512Int4Layout;
  if (shown != 0) return kAvx2Int4Layout;
  Fail(ErrorCode::kUnsupported,
       "PyTorch packs int4 weights to suit the processor, and neither the package nor the values "
       "of ",
       packed,
       " show which that was; export the model with aoti_runner.export, or set "
       "ATEN_CPU_CAPABILITY to avx512, avx2 or default to name it");
}

}  // namespace aoti::shim::cpu
