#pragma once

#include <algorithm>
#include <cstdint>

#include "aoti_shim/core/geometry.h"
#include "aoti_shim/cpu/packed/kernels/tiles.h"
#include "aoti_shim/threads/index_range.h"

namespace aoti::shim::cpu {

// What a word of a panel holds.
enum class WordFormat : uint8_t { kFloat32, kInt32, kBFloat16, kInt8, kInt4 };

// Where the words of a packed weight lie. Its panels follow one another, and none spans two groups
// of outputs. In a panel, the steps of each tap follow one another. An int8 panel ends with a row
// for each tap that holds the sums of its weights.
struct PanelLayout {
  int64_t per_word() const {
    if (format == WordFormat::kInt4) return 8;
    if (format == WordFormat::kInt8) return 4;
    return format == WordFormat::kBFloat16 ? 2 : 1;
  }
  int64_t tap_steps() const { return CeilDiv(tap_depth, per_word()); }
  int64_t steps() const { return taps * tap_steps(); }
  int64_t rows() const {
    if (format == WordFormat::kInt4) return steps() + CeilDiv(tap_depth, scale_group) * factor_rows;
    return steps() + (format == WordFormat::kInt8 ? taps : 0);
  }

  int64_t group_panels() const { return CeilDiv(group_outputs, tiles->panel_cols); }
  int64_t panels() const { return groups * group_panels(); }
  int64_t words() const { return groups * Padded(group_outputs) * rows(); }

  IndexRange OutputsOf(int64_t panel) const {
    const int64_t group = panel / group_panels();
    const int64_t first = group * group_outputs + panel % group_panels() * tiles->panel_cols;
    return {first, std::min(first + tiles->panel_cols, (group + 1) * group_outputs)};
  }
  // In words.
  int64_t OffsetOf(int64_t panel) const {
    const int64_t group = panel / group_panels();
    return (group * Padded(group_outputs) + panel % group_panels() * tiles->panel_cols) * rows();
  }
  // The columns that so many outputs take.
  int64_t Padded(int64_t outputs) const {
    const int64_t unit = for_digits ? tiles->panel_cols : tiles->lanes;
    return (outputs + unit - 1) & -unit;
  }

  WordFormat format;
  int64_t group_outputs;
  int64_t tap_depth;
  int64_t taps = 1;
  int64_t groups = 1;
  bool for_digits = false;
  // For int4: how many weights share a scale and a zero, and Tiles::factor_rows.
  int64_t scale_group = 0;
  int64_t factor_rows = 0;
  const TileKernels* tiles = &TileKernels::Best();
};

}  // namespace aoti::shim::cpu
