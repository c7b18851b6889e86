// Arranges weights as the panels that tiles.h describes, and rounds them to fewer bits.
#pragma once

#include <cstddef>
#include <cstdint>

namespace aoti::shim::cpu {

// The weights of one panel's outputs, as they are stored. Strides are in bytes.
struct PanelSource {
  const std::byte* data;
  int64_t element_bytes;  // 1, 2 or 4.
  int64_t cols;
  int64_t col_stride;
  int64_t depth;
  int64_t depth_stride;
};

// Aligned rows of words. `width` is a whole number of vectors.
struct PanelRows {
  PanelRows From(int64_t row) const { return {words + row * width, width}; }

  uint32_t* words;
  int64_t width;
};

// Those of this processor. Each runs on the calling thread.
struct PackingKernels {
  static const PackingKernels& Best();

  // Zeros fill up the last word and the rows.
  void (*pack)(const PanelSource& source, PanelRows to);
  // Adds up each column of `steps` rows of int8 words.
  void (*sum_bytes)(PanelRows from, int64_t steps, uint32_t* sums);
  // Adds `factor` times each of `rows` rows of integers to `to`.
  void (*add_multiples)(PanelRows from, int64_t rows, int32_t factor, uint32_t* to);
  // Makes one row of int4 words from `count` rows of bytes, at most 8, that start `stride` apart.
  // The low halves of `cols` bytes go to `low`, and the high halves to `high`. Neither is aligned.
  void (*pack_nibbles)(const uint8_t* from, int64_t stride, int64_t count, int64_t cols,
                       uint32_t* low, uint32_t* high);

  // These round a float32 panel, whose `depth` is a whole number of words of the result. An integer
  // column with a NaN or an infinity gets a scale of NaN.
  void (*round_to_bfloat16)(PanelRows from, int64_t depth, PanelRows to);
  void (*round_to_int8)(PanelRows from, int64_t depth, PanelRows to, float* scales);
  // One group, of which `count` rows are real. It writes a row of factors first.
  void (*round_to_int4)(PanelRows from, int64_t count, int64_t depth, PanelRows to);
};

}  // namespace aoti::shim::cpu
