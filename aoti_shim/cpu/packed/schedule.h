// Divides a product among threads, as blocks of rows times panels.
#pragma once

#include <cstddef>
#include <cstdint>

#include "aoti_shim/cpu/packed/kernels/finish.h"
#include "aoti_shim/cpu/packed/packed_weight.h"
#include "aoti_shim/threads/index_range.h"
#include "base/function_ref.h"

namespace aoti::shim::cpu {

// The rows that a panel serves while it is in the cache, as a rule.
inline constexpr int64_t kBlockRows = 22 * kMaxTileRows;
// So much of a panel stays in the level-2 cache while the tiles pass it, beside the next such
// chunk.
inline constexpr int64_t kChunkBytes = 128 * 1024;

// What the threads divide first.
enum class Split : uint8_t { kByShape, kRows, kPanels };

struct Workload {
  int64_t rows;
  int64_t block_rows;
  int64_t row_bytes;        // What a row adds to the input.
  int64_t workspace_bytes;  // For each thread.
  Split split = Split::kByShape;
};

struct Task {
  IndexRange rows;
  bool has_new_rows;  // Otherwise the workspace is as the last task with these rows left it.
  int64_t panel;
  IndexRange outputs;  // The panel's.
  const uint32_t* words;
  bool is_cached;        // Whether the panel has just been packed, and so needs no fetching.
  std::byte* workspace;  // Aligned to 64 bytes.
};

// Calls `solve` for every block of rows with every panel. A thread that has finished its share
// helps with those of the others.
void ForEachTask(const Panels& weight, const Workload& workload,
                 FunctionRef<void(const Task&)> solve);

// Lets the tiles fetch the task's part of the output, and of what is added to that.
void FetchOutput(const Task& task, const Finishing& finishing, Tiles& tiles);

// Lets `row_tiles` passes over the `bytes` from `chunk` fetch those that follow them.
WeightFetch FetchAfter(const Task& task, const uint32_t* chunk, int64_t bytes, int64_t row_tiles,
                       int64_t row_bytes);

}  // namespace aoti::shim::cpu
