#include "aoti_shim/cpu/packed/schedule.h"

#include <algorithm>
#include <atomic>
#include <memory>

#include "aoti_shim/core/memory_pool.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

// About how many products of words repay handing work to another thread.
constexpr double kGrain = 96 * 1024;
constexpr int64_t kLineBytes = 64;
constexpr int64_t kManyBlocks = 8;

// A part of some rows, cut at whole tiles.
IndexRange TilesPart(IndexRange rows, int64_t index, int64_t parts) {
  const IndexRange tiles = IndexRange{0, CeilDiv(rows.size(), kMaxTileRows)}.Part(index, parts);
  return {std::min(rows.begin + tiles.begin * kMaxTileRows, rows.end),
          std::min(rows.begin + tiles.end * kMaxTileRows, rows.end)};
}

struct alignas(kLineBytes) Share {
  IndexRange rows;
  IndexRange panels;
  int64_t blocks;
  std::atomic<int64_t> taken;
};

// Into how many parts the threads cut the rows. Those that share rows each read all of the weight,
// and those that share panels each read all of the input.
int64_t CountRowParts(const Panels& weight, const Workload& workload, int64_t threads) {
  const int64_t tiles = CeilDiv(workload.rows, kMaxTileRows);
  const int64_t panels = weight.layout.panels();
  const auto step_cost = static_cast<double>(weight.layout.rows());
  const auto panel_cost = step_cost * static_cast<double>(weight.layout.tiles->panel_cols);
  // In the time that a tile takes for one step, about this many bytes come from memory.
  constexpr double kBytesPerStep = 128;
  // The input has just been written, and the tiles do not fetch it ahead.
  constexpr double kInputCost = 4;
  int64_t best = 1;
  double least = 0;
  for (int64_t parts = 1; parts <= std::min(threads, tiles); ++parts) {
    if (threads % parts != 0) continue;
    const auto own_tiles = static_cast<double>(CeilDiv(tiles, parts));
    const auto own_panels = static_cast<double>(CeilDiv(panels, threads / parts));
    const double bytes =
        own_panels * panel_cost * sizeof(uint32_t) +
        kInputCost * own_tiles * kMaxTileRows * static_cast<double>(workload.row_bytes);
    double cost = own_tiles * own_panels * step_cost + bytes / kBytesPerStep;
    if (workload.split != Split::kByShape)
      cost = workload.split == Split::kRows ? own_tiles : own_panels;
    if (parts == 1 || cost < least) {
      best = parts;
      least = cost;
    }
  }
  return best;
}

}  // namespace

void ForEachTask(const Panels& weight, const Workload& workload,
                 FunctionRef<void(const Task&)> solve) {
  const PanelLayout& layout = weight.layout;
  const bool packs = weight.words == nullptr;
  if (packs && workload.rows > workload.block_rows) {
    return ForEachTask(PackedWeight(layout, *weight.packer, nullptr).panels(), workload, solve);
  }
  // A few rows take as long as several, since they read as much.
  const double work = static_cast<double>(layout.words()) * std::max<double>(workload.rows, 12);
  const auto threads = static_cast<int64_t>(std::clamp<double>(work / kGrain, 1, MaxThreads()));
  const int64_t row_parts = CountRowParts(weight, workload, threads);
  const int64_t panel_parts = threads / row_parts;
  const Scratch<Share> shares(threads);
  for (int64_t i = 0; i < threads; ++i) {
    const IndexRange rows = TilesPart({0, workload.rows}, i / panel_parts, row_parts);
    std::construct_at(&shares[i], rows,
                      IndexRange{0, layout.panels()}.Part(i % panel_parts, panel_parts),
                      CeilDiv(rows.size(), workload.block_rows), 0);
  }

  const int64_t own_bytes = CeilDiv(workload.workspace_bytes, kLineBytes) * kLineBytes;
  const int64_t panel_bytes = packs ? layout.rows() * layout.tiles->panel_cols * 4 : 0;
  const int64_t stride = own_bytes + CeilDiv(panel_bytes, kLineBytes) * kLineBytes;
  // Only this thread has a memory pool, so it allocates for all.
  const Scratch<std::byte> workspaces(threads * stride);
  ParallelFor(0, threads, 1, [&](int64_t thread, int64_t /*end*/) {
    Task task = {.is_cached = packs, .workspace = workspaces.data() + thread * stride};
    for (int64_t i = 0; i < threads; ++i) {
      Share& share = shares[(thread + i) % threads];
      // Taking waits for all earlier stores, so many small tasks are taken a block at a time.
      const int64_t panels = share.panels.size();
      const int64_t batch = share.blocks >= kManyBlocks ? panels : 1;
      const auto take = [&] { return share.taken.fetch_add(batch, std::memory_order_relaxed); };
      for (int64_t index = take(); index < share.blocks * panels; index = take()) {
        const IndexRange rows = TilesPart(share.rows, index / panels, share.blocks);
        task.panel = share.panels.begin + index % panels;
        for (const int64_t end = task.panel + batch; task.panel < end; ++task.panel) {
          task.has_new_rows = rows != task.rows;
          task.rows = rows;
          task.outputs = layout.OutputsOf(task.panel);
          if (packs) {
            auto* const words = reinterpret_cast<uint32_t*>(task.workspace + own_bytes);
            (*weight.packer)(task.panel, {words, layout.Padded(task.outputs.size())});
            task.words = words;
          } else {
            task.words = weight.words + layout.OffsetOf(task.panel);
          }
          solve(task);
        }
      }
    }
  });
}

void FetchOutput(const Task& task, const Finishing& finishing, Tiles& tiles) {
  const auto part_of = [&](const Rows& matrix) -> RowFetch {
    const auto bytes = static_cast<int64_t>(ElementSize(matrix.dtype));
    return {static_cast<const std::byte*>(matrix.From(task.rows.begin, task.outputs.begin).data),
            matrix.stride * bytes, task.outputs.size() * bytes};
  };
  tiles.output = part_of(finishing.out);
  const Rows& other = finishing.other;
  if (other.data != nullptr && other.data != finishing.out.data) tiles.other = part_of(other);
}

WeightFetch FetchAfter(const Task& task, const uint32_t* chunk, int64_t bytes, int64_t row_tiles,
                       int64_t row_bytes) {
  const auto* const start = reinterpret_cast<const std::byte*>(chunk);
  if (task.is_cached) return {start, 0};
  // A single pass needs only to stay ahead of the memory's latency.
  constexpr int64_t kLeadBytes = 8192;
  return {start + (row_tiles == 1 ? kLeadBytes : bytes),
          CeilDiv(std::min(row_bytes, kLineBytes), row_tiles)};
}

}  // namespace aoti::shim::cpu
