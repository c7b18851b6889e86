// Decides which weights may give way to packed copies, and where those copies live.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "aoti_runner/weights/weight_memory.h"
#include "aoti_shim/core/tensor.h"
#include "aoti_shim/core/weight_home.h"
#include "formats/package/compiled_model.h"

namespace aoti::runner {

// Positions are those of Weights::list. All generations share one of these.
class WeightPacking {
 public:
  explicit WeightPacking(shim::Precision precision);

  // For each model in turn, with the number of its weights.
  void AddModel(const formats::CompiledModel& model, size_t num_weights);

  bool is_exact() const { return precision_ == shim::Precision::kExact; }

  // Whether the precision could apply to such a constant.
  bool MayRound(size_t position, DType dtype, int64_t elements) const;

  // For a new value that no operator has seen, which the weights at `positions` share. `memory` is
  // what it was carved from, or null if its pages must stay.
  void Adopt(std::span<const size_t> positions, const shim::Tensor& value,
             const std::shared_ptr<WeightMemory>& memory) const;

  // Makes the packed copies that can be foreseen. The others are made by the first run.
  void Prepare(size_t position, const shim::Tensor& value) const;

 private:
  class Arena;

  // Null where the source does not tell.
  const formats::WeightUse* UseOf(size_t position) const;

  shim::Precision precision_;
  std::vector<std::optional<formats::WeightUse>> uses_;
  std::shared_ptr<Arena> arena_;
};

}  // namespace aoti::runner
