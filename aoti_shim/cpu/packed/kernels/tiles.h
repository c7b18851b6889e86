// The register-tiled products of rows of activations and one panel of a packed weight.
//
// A panel is a matrix of 32-bit words with a column for each output. A word holds as many
// consecutive weights as fit: one float32, two bfloat16, four int8 or eight int4. Each row of words
// is a step of the sum, at which a tile multiplies it by words of the input that it broadcasts.
#pragma once

#include <cstddef>
#include <cstdint>

namespace aoti::shim::cpu {

inline constexpr int64_t kMaxTileRows = 6;
inline constexpr int64_t kMaxPanelCols = 64;  // On any instruction set.

// The place of weight i of an int4 word, in bits. Masks and shifts then give whole bytes in order.
constexpr int Int4Shift(int64_t i) { return static_cast<int>(i % 4 * 8 + i / 4 * 4); }

struct TileRow {
  int64_t input;   // In bytes.
  int32_t slot;    // The row of the sums that it adds to.
  int32_t scaled;  // For digits, the row of their scales.
};

// Consecutive steps that meet consecutive words of the input.
struct Run {
  int64_t input;  // In bytes, from a row's own offset.
  int64_t step;
  int64_t steps;
};

// Digits are activations that were rounded to integers. Each group of a row has one of these.
struct GroupScale {
  float scale;
  int32_t sum;  // Of the digits.
};

// Weights that later tiles will read. A tile fetches them little by little, and moves `next` on.
struct WeightFetch {
  const std::byte* next = nullptr;
  int64_t pace = 0;  // The bytes for each cache line of the panel that it reads.
};

// Rows of a matrix, by slot, that will be needed once the sums are complete.
struct RowFetch {
  const std::byte* first = nullptr;
  int64_t stride = 0;
  int64_t bytes = 0;
};

struct Tiles {
  const std::byte* input = nullptr;
  const TileRow* rows = nullptr;
  int64_t row_count = 0;
  const uint32_t* panel = nullptr;
  int64_t vectors = 0;       // In a row of the panel.
  uint32_t* sums = nullptr;  // Aligned rows of TileKernels::panel_cols floats or integers.
  WeightFetch fetch;
  RowFetch output;
  RowFetch other;

  // For plain inputs.
  const Run* runs = nullptr;
  int64_t run_count = 0;
  const uint32_t* initial = nullptr;  // The row that every sum starts from. Null continues them.
  // For depthwise tiles: the channels of a group, both in and out. A power of two below the lanes.
  int64_t group_width = 1;

  // For digits, whose panels have the full width, and whose products add to float sums.
  const GroupScale* scales = nullptr;
  int64_t scales_stride = 0;
  int64_t first_group = 0;
  int64_t end_group = 0;
  int64_t group_steps = 0;
  int64_t total_steps = 0;
  // In an int4 panel, every 2^factor_shift groups start with the rows of their scales and zeros:
  // one of bfloat16 pairs, or two of floats.
  int64_t factor_shift = 0;
  int64_t factor_rows = 0;
};

// What a kernel takes its input as.
enum class InputForm : uint8_t {
  kFloat32,
  kBFloat16,
  kFloat16,
  kUInt8,  // An int8 gains 128.
  // Less the zero point. Of every four, the middle two trade places, as they do in 16-bit digits.
  kCentredInt16,
};

struct TileKernel {
  void (*run)(Tiles& tiles) = nullptr;  // Null where it would be no faster than another.
  int64_t step_bytes = 0;               // Of the input.
  InputForm form = InputForm::kFloat32;
  int64_t most_group_steps = 0;  // For digits: more could overflow.
};

// Those of this processor. Each runs on the calling thread.
struct TileKernels {
  static const TileKernels& Best();

  const char* instruction_set;
  int64_t lanes;
  int64_t panel_cols;

  TileKernel float32;
  TileKernel bfloat16;
  TileKernel int8;  // Exact, with int32 sums that wrap around.

  // Depthwise: each output meets its own few channels of the input, and a word is one float32 or
  // int32.
  TileKernel depthwise_float32;
  TileKernel depthwise_bfloat16;
  TileKernel depthwise_uint8;

  // By the width of the digits.
  TileKernel int8_by_16;
  TileKernel int8_by_8;
  TileKernel int4_by_16;
  TileKernel int4_by_8;
};

}  // namespace aoti::shim::cpu
