// Products whose input is multiplied as it is: matrix products, and convolutions, whose rows are
// patches of an image that are never copied out.
#pragma once

#include <array>
#include <cstdint>

#include "aoti_shim/cpu/packed/kernels/finish.h"
#include "aoti_shim/cpu/packed/schedule.h"
#include "aoti_shim/cpu/packed/staged_input.h"

namespace aoti::shim::cpu {

// Consecutive rows of a plan that meet the same taps: a box of them, as the others fall on padding.
// A row's offset in the input is that for the first.
struct RowClass {
  int64_t rows = 0;
  int64_t first_tap = 0;
  std::array<int64_t, 3> taps = {1, 1, 1};
};

// From one tap of such a box to the next, along each of its axes.
struct TapSteps {
  std::array<int64_t, 3> input_bytes{};
  std::array<int64_t, 3> taps{};
  int64_t reach = 0;  // In bytes, from the first tap of a whole box to the furthest one ahead.
};

// Lists the rows of a block, class by class, and returns the number of classes. A row's slot is its
// place in the block.
using BlockPlanner = FunctionRef<int64_t(IndexRange block, TileRow* rows, RowClass* classes)>;

struct PlainProduct {
  const TileKernel& kernel;
  const StagedInput& input;
  bool is_depthwise = false;
  int64_t rows = 0;
  int64_t block_rows = kBlockRows;  // A whole number of tiles.
  TapSteps steps;
  Split split = Split::kByShape;
};

// Each group of outputs reads the next row of the staged input. No size is 0.
void MultiplyPlain(const PlainProduct& product, BlockPlanner plan, const Panels& weight,
                   const Finishing& finishing);

// The kernel for a layout that is not depthwise.
const TileKernel& PlainKernelFor(const PanelLayout& layout);

// The same for a matrix x[rows, depth] with contiguous rows.
void MultiplyPlain(const Tensor& x, int32_t zero_point, const Panels& weight,
                   const Finishing& finishing, Split split);

}  // namespace aoti::shim::cpu
