// Weights in the order in which the tiles read them.
#pragma once

#include <cstdint>
#include <functional>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/core/weight_home.h"
#include "aoti_shim/cpu/packed/kernels/packing.h"
#include "aoti_shim/cpu/packed/panel_layout.h"
#include "base/function_ref.h"

namespace aoti::shim::cpu {

// Writes one panel. Several threads may call it at once.
using PanelPacker = FunctionRef<void(int64_t panel, PanelRows to)>;

// A weight as a product takes it: packed already, or else as it goes.
struct Panels {
  const PanelLayout& layout;
  const uint32_t* words = nullptr;
  const PanelPacker* packer = nullptr;
};

struct PackedWeight {
  // Packs every panel, into memory from `home`, which may be null.
  PackedWeight(const PanelLayout& its_layout, PanelPacker packer, const WeightHome* home);

  Panels panels() const { return {layout, reinterpret_cast<const uint32_t*>(words.data())}; }

  PanelLayout layout;
  Storage words;
  Tensor scales;  // Of each output, if the weight was rounded to int8.
};

// Packs a panel of weight[outputs, depth], whose elements are the layout's.
void PackPanel(const PanelLayout& layout, const Tensor& weight, int64_t panel, PanelRows to);
// Completes a panel whose steps have been written.
void AddTapSums(const PanelLayout& layout, PanelRows to);

// The weights [outputs, depth] as float32. With several taps, each is a whole number of words.
// With `as_levels`, no scale is applied.
Tensor UnpackMatrix(const PackedWeight& packed, bool as_levels);

// Whether the original's memory is given back once a packed copy of all of it is kept.
inline bool GivesWayToPackedCopy(const Tensor& weight) {
  const WeightHome* const home = WeightHome::Of(weight);
  return home != nullptr && home->terms().release;
}

using MakePacked = FunctionRef<PackedWeight(const Tensor& readable, const WeightHome* home)>;
using RebuildWeight = void (*)(const PackedWeight& packed, IntSpan options, const Tensor& to);

// What `make` gives for a constant, which it is asked for only once. `options` covers all else that
// it depends on. Given a way to `rebuild` the weight, the result may take the original's place.
const PackedWeight& KeepPacked(const Tensor& weight, IntSpan options, MakePacked make,
                               RebuildWeight rebuild = nullptr);

// Calls `use` with a matrix's own elements as panels: those that are kept, if it is constant.
void WithPanels(const PanelLayout& layout, const Tensor& weight,
                FunctionRef<void(const Panels&)> use);

// A RebuildWeight for a matrix [outputs, depth].
void RebuildMatrix(const PackedWeight& packed, IntSpan options, const Tensor& to);

}  // namespace aoti::shim::cpu
