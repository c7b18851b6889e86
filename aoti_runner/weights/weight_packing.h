// Decides which weights may give way to packed copies, and where those copies live.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "aoti_runner/weights/weight_memory.h"
#include "aoti_shim/core/tensor.h"
#include "aoti_shim/core/weight_home.h"
#include "formats/package/compiled_model.h"

namespace aoti::runner {

// Positions are those of Weights::list. All generations of a model's weights share one of these.
class WeightPacking {
 public:
  WeightPacking(const formats::CompiledModel& model, shim::Precision precision);

  // Whether the source shows that products read this weight and that nothing writes it, though the
  // model may write others.
  bool IsConstantOperand(size_t position) const;

  // Whether the precision could apply to such a weight.
  bool MayRound(size_t position, DType dtype, int64_t elements, shim::StorageKind kind) const;

  // For a new value, carved from `memory`, that no operator has seen.
  void Adopt(size_t position, const shim::Tensor& value,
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
