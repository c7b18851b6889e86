#include "aoti_shim/cpu/packed/plain_product.h"

#include <algorithm>
#include <cstddef>
#include <span>

namespace aoti::shim::cpu {
namespace {

// A chunk's sums start from 0, so short ones round less. PyTorch's products of a few rows spread
// each sum over many lanes, and so round less than its others do.
constexpr int64_t kMaxChunkSteps = kChunkBytes / (kMaxPanelCols * sizeof(uint32_t));
constexpr int64_t kFewRowsChunkSteps = 64;

// One thread's memory.
struct Workspace {
  static int64_t Bytes(int64_t rows, int64_t panel_cols) {
    return (rows + 1) *
           (panel_cols * int64_t{sizeof(uint32_t)} + int64_t{sizeof(TileRow) + sizeof(RowClass)});
  }

  Workspace(std::byte* memory, int64_t block_rows, int64_t panel_cols)
      : sums(reinterpret_cast<uint32_t*>(memory)),
        rows(reinterpret_cast<TileRow*>(sums + block_rows * panel_cols)),
        classes(reinterpret_cast<RowClass*>(rows + block_rows)) {}

  uint32_t* sums;
  TileRow* rows;
  RowClass* classes;  // Up to one without rows.
};

class Solver {
 public:
  Solver(const PlainProduct& product, BlockPlanner plan, const PanelLayout& layout,
         const Finishing& finishing)
      : p_(product),
        plan_(plan),
        layout_(layout),
        finishing_(finishing),
        tap_steps_(layout.tap_steps()),
        joins_taps_(!product.is_depthwise && product.steps.taps[2] == 1 &&
                    product.steps.input_bytes[2] == tap_steps_ * product.kernel.step_bytes),
        streams_input_(product.rows > 2 * product.block_rows &&
                       layout.words() * int64_t{sizeof(uint32_t)} <= 2 * kChunkBytes) {}

  void Solve(const Task& task) const {
    const Workspace workspace(task.workspace, p_.block_rows, layout_.tiles->panel_cols);
    if (task.has_new_rows)
      workspace.classes[plan_(task.rows, workspace.rows, workspace.classes)] = {};
    const IndexRange outputs = task.outputs;
    const int64_t width = layout_.Padded(outputs.size());
    const int64_t row_bytes = width * int64_t{sizeof(uint32_t)};
    const int64_t steps = layout_.taps * tap_steps_;
    const int64_t chunks =
        CeilDiv(steps, p_.rows <= kMaxTileRows ? kFewRowsChunkSteps : kMaxChunkSteps);

    const bool fetches_input = streams_input_ && task.has_new_rows;
    std::array<Run, kMaxChunkSteps> runs;
    alignas(64) std::array<uint32_t, kMaxPanelCols> initial;
    const int64_t offset = p_.is_depthwise
                               ? outputs.begin * p_.kernel.step_bytes
                               : outputs.begin / layout_.group_outputs * p_.input.row_bytes();
    Tiles tiles = {.input = p_.input.data() + offset,
                   .panel = task.words,
                   .vectors = width / layout_.tiles->lanes,
                   .sums = workspace.sums,
                   .runs = runs.data(),
                   .group_width = tap_steps_};
    for (int64_t index = 0; index < chunks; ++index) {
      const IndexRange chunk = IndexRange{0, steps}.Part(index, chunks);
      tiles.fetch = FetchAfter(task, task.words + chunk.begin * width, chunk.size() * row_bytes,
                               CeilDiv(task.rows.size(), kMaxTileRows), row_bytes);
      if (fetches_input) tiles.fetch = FetchNextInput(workspace.rows, task, width, index, chunks);
      if (index + 1 == chunks) FetchOutput(task, finishing_, tiles);
      tiles.initial = index == 0 ? initial.data() : nullptr;
      tiles.rows = workspace.rows;
      for (const RowClass* each = workspace.classes; each->rows > 0; ++each) {
        tiles.row_count = each->rows;
        tiles.run_count = ListRuns(*each, chunk, runs.data());
        if (index == 0) StartSums(*each, {const_cast<uint32_t*>(task.words), width}, initial);
        if (index == 0 || tiles.run_count > 0) p_.kernel.run(tiles);
        tiles.rows += each->rows;
      }
    }
    const bool integers =
        layout_.format == WordFormat::kInt8 || layout_.format == WordFormat::kInt32;
    FinishKernels::Best().finish(finishing_, {workspace.sums, integers, task.rows.begin,
                                              task.rows.size(), outputs.begin, outputs.size()});
  }

 private:
  // Spreads the next block's input, which follows this one's, over the chunks of a panel.
  WeightFetch FetchNextInput(const TileRow* rows, const Task& task, int64_t width, int64_t chunk,
                             int64_t chunks) const {
    const auto [first, last] =
        std::ranges::minmax(std::span(rows, task.rows.size()), {}, &TileRow::input);
    const int64_t bytes = (last.input - first.input) / chunks;
    const int64_t lines = CeilDiv(task.rows.size(), kMaxTileRows) * CeilDiv(width, 16) *
                          CeilDiv(layout_.taps * tap_steps_, chunks);
    return {p_.input.data() + last.input + p_.steps.reach + chunk * bytes,
            std::min<int64_t>(CeilDiv(bytes, lines), 64)};
  }

  // Calls `body(first tap, input offset)` for each line of the class's taps.
  template <typename Body>
  void ForEachLine(const RowClass& rows, const Body& body) const {
    const auto& [input, taps, reach] = p_.steps;
    for (int64_t z = 0; z < rows.taps[0]; ++z) {
      for (int64_t y = 0; y < rows.taps[1]; ++y) {
        body(rows.first_tap + z * taps[0] + y * taps[1], z * input[0] + y * input[1]);
      }
    }
  }

  // Those within `chunk`. Each has a step at least.
  int64_t ListRuns(const RowClass& rows, IndexRange chunk, Run* runs) const {
    const int64_t length = joins_taps_ ? rows.taps[2] * tap_steps_ : tap_steps_;
    const int64_t count = joins_taps_ ? 1 : rows.taps[2];
    const int64_t pitch = std::max<int64_t>(p_.steps.taps[2], 1) * tap_steps_;
    const int64_t step_bytes = p_.is_depthwise ? 0 : p_.kernel.step_bytes;
    Run* next = runs;
    ForEachLine(rows, [&](int64_t tap, int64_t input) {
      const int64_t base = tap * tap_steps_;
      int64_t i = count > 1 && chunk.begin > base ? (chunk.begin - base) / pitch : 0;
      for (; i < count && base + i * pitch < chunk.end; ++i) {
        const int64_t start = base + i * pitch;
        const int64_t first = std::max(start, chunk.begin);
        const int64_t steps = std::min(start + length, chunk.end) - first;
        if (steps <= 0) continue;
        *next++ = {input + i * p_.steps.input_bytes[2] + (first - start) * step_bytes, first,
                   steps};
      }
    });
    return next - runs;
  }

  // Takes the zero point times the weights from the sums, and not the zero point from each input.
  void StartSums(const RowClass& rows, PanelRows panel,
                 std::array<uint32_t, kMaxPanelCols>& sums) const {
    sums.fill(0);
    if (p_.input.zero_point() == 0) return;
    const PanelRows tap_sums = p_.is_depthwise ? panel : panel.From(layout_.taps * tap_steps_);
    const int64_t tap_rows = p_.is_depthwise ? tap_steps_ : 1;
    const PackingKernels& kernels = PackingKernels::Best();
    ForEachLine(rows, [&](int64_t tap, int64_t /*input*/) {
      // Only a transposed convolution skips taps within a line, and none has a zero point.
      kernels.add_multiples(tap_sums.From(tap * tap_rows), rows.taps[2] * tap_rows,
                            -p_.input.zero_point(), sums.data());
    });
  }

  const PlainProduct& p_;
  BlockPlanner plan_;
  const PanelLayout& layout_;
  const Finishing& finishing_;
  int64_t tap_steps_;
  bool joins_taps_;     // Whether the taps of a line make one run.
  bool streams_input_;  // Whether the weight stays in the cache, so the input is what to fetch.
};

}  // namespace

void MultiplyPlain(const PlainProduct& product, BlockPlanner plan, const Panels& weight,
                   const Finishing& finishing) {
  const Solver solver(product, plan, weight.layout, finishing);
  const Workload workload = {
      .rows = product.rows,
      .block_rows = product.block_rows,
      .row_bytes = product.input.row_bytes(),
      .workspace_bytes = Workspace::Bytes(product.block_rows, weight.layout.tiles->panel_cols),
      .split = product.split};
  ForEachTask(weight, workload, [&](const Task& task) { solver.Solve(task); });
}

const TileKernel& PlainKernelFor(const PanelLayout& layout) {
  if (layout.format == WordFormat::kInt8) return layout.tiles->int8;
  return layout.format == WordFormat::kBFloat16 ? layout.tiles->bfloat16 : layout.tiles->float32;
}

void MultiplyPlain(const Tensor& x, int32_t zero_point, const Panels& weight,
                   const Finishing& finishing, Split split) {
  const PanelLayout& layout = weight.layout;
  const TileKernel& kernel = PlainKernelFor(layout);
  const StagedInput input(RowsOf(x), x.size(0), x.size(1), layout.steps() * layout.per_word(),
                          kernel.form, zero_point);
  const auto plan = [&](IndexRange block, TileRow* rows, RowClass* classes) -> int64_t {
    for (int32_t i = 0; i < block.size(); ++i) rows[i] = {(block.begin + i) * input.row_bytes(), i};
    classes[0] = {block.size()};
    return 1;
  };
  MultiplyPlain({.kernel = kernel, .input = input, .rows = x.size(0), .split = split}, plan, weight,
                finishing);
}

}  // namespace aoti::shim::cpu
