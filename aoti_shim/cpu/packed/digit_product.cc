#include "aoti_shim/cpu/packed/digit_product.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>
#include <utility>

#include "aoti_shim/cpu/packed/kernels/inputs.h"
#include "aoti_shim/cpu/packed/staged_input.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

struct Method {
  Method(DType dtype, Rounding rounding, const PanelLayout& layout) {
    const TileKernels& tiles = *layout.tiles;
    const bool int4 = layout.format == WordFormat::kInt4;
    const TileKernel& by_bytes = int4 ? tiles.int4_by_8 : tiles.int8_by_8;
    const bool loose = rounding == Rounding::kAsTheWeight;
    digit_bytes = loose && by_bytes.run != nullptr ? 1 : 2;
    kernel = digit_bytes == 1 ? by_bytes : int4 ? tiles.int4_by_16 : tiles.int8_by_16;
    group_size = std::min({64 * digit_bytes, kernel.most_group_steps * layout.per_word(),
                           int4 ? layout.scale_group : INT64_MAX});
    if (loose) {
      tolerance = 0x1p-1F;
    } else if (dtype != DType::kFloat32) {
      tolerance = dtype == DType::kBFloat16 ? 0x1p-8F : 0x1p-11F;
    }
  }

  TileKernel kernel;
  int64_t digit_bytes;
  int64_t group_size;
  float tolerance = 0x1p-23F;  // See DigitRow.
};

// The first rows of digits are those of the activations' rows, and any further levels follow.
class Digits {
 public:
  Digits(const Tensor& x, const Method& method)
      : x_(x),
        method_(method),
        groups_(CeilDiv(x.size(1), method.group_size)),
        // The extra line keeps the rows out of each other's cache sets.
        digits_bytes_((CeilDiv(groups_ * method.group_size * method.digit_bytes, 64) | 1) * 64),
        row_bytes_(digits_bytes_ + CeilDiv(groups_ * int64_t{sizeof(GroupScale)}, 128) * 128),
        workspaces_(MaxThreads() * groups_ * method.group_size) {
    Grow(x.size(0));
    for (int32_t row = 0; row < count_; ++row) link(row) = {row};
    for (int64_t first = 0; first < count_; ++levels_) {
      const int64_t end = count_;
      Write({first, end});
      Grow(std::count_if(&link(first), &link(first) + (end - first),
                         [](const Link& each) { return each.next != 0; }));
      auto added = static_cast<int32_t>(end);
      for (; first < end; ++first) {
        if (link(first).next == 0) continue;
        link(added) = {link(first).source};
        link(first).next = added++;
      }
    }
  }

  int64_t levels() const { return levels_; }
  int64_t row_bytes() const { return row_bytes_; }
  int64_t groups() const { return groups_; }

  void Describe(Tiles& tiles) const {
    tiles.input = rows_.data();
    tiles.scales = reinterpret_cast<const GroupScale*>(rows_.data() + digits_bytes_);
    tiles.scales_stride = row_bytes_ / int64_t{sizeof(GroupScale)};
  }

  // Lists the rows of digits for some rows of activations, and returns their number.
  int64_t List(IndexRange block, TileRow* rows) const {
    TileRow* next = rows;
    for (int32_t slot = 0; slot < block.size(); ++slot) {
      auto row = static_cast<int32_t>(block.begin + slot);
      do {
        *next++ = {row * row_bytes_, slot, row};
        row = link(row).next;
      } while (row != 0);
    }
    return next - rows;
  }

 private:
  struct Link {
    int32_t source;    // The row of activations.
    int32_t next = 0;  // The row of digits for its next level, if any.
  };

  Link& link(int64_t row) const { return reinterpret_cast<Link*>(links_.data())[row]; }

  void Grow(int64_t more) {
    const int64_t count = count_ + more;
    if (count > capacity_) {
      capacity_ = count + count / 8 + 1;
      Resize(rows_, row_bytes_);
      Resize(links_, sizeof(Link));
    }
    count_ = count;
  }

  void Resize(Storage& storage, int64_t row_bytes) const {
    Storage larger = Storage::AllocateOnHost(capacity_ * row_bytes);
    if (count_ > 0) std::memcpy(larger.data(), storage.data(), count_ * row_bytes);
    storage = std::move(larger);
  }

  // Marks the links of those that need another level.
  void Write(IndexRange rows) const {
    const int64_t depth = x_.size(1);
    const Rows values = RowsOf(x_);
    const int64_t grain = CeilDiv(kElementGrain / 4, depth);
    const bool alone = rows.size() < 2 * grain || MaxThreads() == 1;
    ParallelFor(rows.begin, rows.end, grain, [&](int64_t first, int64_t last) {
      const int64_t thread = alone ? 0 : ThreadIndex();
      for (int64_t row = first; row < last; ++row) {
        std::byte* const digits = rows_.data() + row * row_bytes_;
        link(row).next = static_cast<int32_t>(InputKernels::Best().write_digits(
            {values.From(link(row).source, 0), depth, method_.group_size, method_.digit_bytes,
             method_.tolerance, levels_, &workspaces_[thread * groups_ * method_.group_size],
             digits, reinterpret_cast<GroupScale*>(digits + digits_bytes_)}));
      }
    });
  }

  const Tensor& x_;
  const Method& method_;
  int64_t groups_;
  int64_t digits_bytes_;
  int64_t row_bytes_;  // A row's digits, and then their scales.
  Scratch<float> workspaces_;
  Storage rows_;
  Storage links_;
  int64_t count_ = 0;
  int64_t capacity_ = 0;
  int64_t levels_ = 0;
};

// A thread's memory starts with this, and the sums and the rows follow.
struct alignas(64) Plan {
  int64_t rows;
};

}  // namespace

void MultiplyByDigits(const Tensor& x, Rounding rounding, const Panels& weight,
                      const Finishing& finishing, Split split) {
  const PanelLayout& layout = weight.layout;
  const Method method(x.dtype(), rounding, layout);
  const Digits digits(x, method);
  const int64_t width = layout.tiles->panel_cols;
  const int64_t row_bytes = width * int64_t{sizeof(uint32_t)};
  Tiles common = {.group_steps = method.group_size / layout.per_word(),
                  .total_steps = layout.steps(),
                  .factor_rows = layout.factor_rows};
  if (layout.format == WordFormat::kInt4) {
    common.factor_shift =
        std::countr_zero(static_cast<uint64_t>(layout.scale_group / method.group_size));
  }
  digits.Describe(common);
  const int64_t chunks = CeilDiv(digits.groups(), kChunkBytes / row_bytes / common.group_steps);
  const int64_t panel_rows = layout.rows();

  const auto solve = [&](const Task& task) {
    auto* const plan = reinterpret_cast<Plan*>(task.workspace);
    Tiles tiles = common;
    tiles.panel = task.words;
    tiles.sums = reinterpret_cast<uint32_t*>(plan + 1);
    auto* const rows = reinterpret_cast<TileRow*>(tiles.sums + kBlockRows * width);
    if (task.has_new_rows) plan->rows = digits.List(task.rows, rows);
    tiles.rows = rows;
    tiles.row_count = plan->rows;
    std::memset(tiles.sums, 0, task.rows.size() * row_bytes);
    const IndexRange outputs = task.outputs;
    const int64_t row_tiles = CeilDiv(plan->rows, kMaxTileRows);
    for (int64_t index = 0; index < chunks; ++index) {
      const IndexRange groups = IndexRange{0, digits.groups()}.Part(index, chunks);
      const IndexRange chunk = IndexRange{0, panel_rows}.Part(index, chunks);
      tiles.first_group = groups.begin;
      tiles.end_group = groups.end;
      tiles.fetch = FetchAfter(task, task.words + chunk.begin * width, chunk.size() * row_bytes,
                               row_tiles, row_bytes);
      if (index + 1 == chunks) FetchOutput(task, finishing, tiles);
      method.kernel.run(tiles);
    }
    FinishKernels::Best().finish(finishing, {tiles.sums, false, task.rows.begin, task.rows.size(),
                                             outputs.begin, outputs.size()});
  };
  const int64_t workspace_bytes =
      int64_t{sizeof(Plan)} + kBlockRows * (row_bytes + digits.levels() * int64_t{sizeof(TileRow)});
  ForEachTask(weight, {x.size(0), kBlockRows, digits.row_bytes(), workspace_bytes, split}, solve);
}

}  // namespace aoti::shim::cpu
