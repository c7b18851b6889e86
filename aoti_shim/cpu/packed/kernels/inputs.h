// Brings activations into the forms that the tiles take.
#pragma once

#include <cstddef>
#include <cstdint>

#include "aoti_shim/cpu/packed/kernels/rows.h"
#include "aoti_shim/cpu/packed/kernels/tiles.h"

namespace aoti::shim::cpu {

struct StagedRows {
  InputForm form;
  std::byte* data;
  int64_t cols;  // Of a row, which zeros fill up. For kCentredInt16, a multiple of 4.
};

// One row of floats, to be written as a sum of rows of digits: each of those rounds what the ones
// before have left.
struct DigitRow {
  Rows values;
  int64_t depth;
  int64_t group_size;   // 32, 64, 128 or 256.
  int64_t digit_bytes;  // 1 or 2.
  // The error that may be left, as a share of the geometric mean of the magnitudes. That mean is
  // hardly moved by the few huge values that trained models have, so these cannot drown the rest.
  float tolerance;
  int64_t level;  // Which of the rows of digits to write.
  // These have room for whole groups.
  float* workspace;
  std::byte* digits;
  GroupScale* scales;
};

// Those of this processor. Each runs on the calling thread.
struct InputKernels {
  static const InputKernels& Best();

  // Floats go to a form of floats, and bytes to one of integers.
  void (*stage)(Rows from, int64_t rows, int64_t cols, int32_t zero_point, StagedRows to);
  // Returns whether the next level is needed.
  bool (*write_digits)(const DigitRow& row);
};

}  // namespace aoti::shim::cpu
