#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "aoti_runner/model/state.h"
#include "aoti_runner/weights/weights.h"
#include "formats/package/state_plan.h"

namespace aoti::runner {

// What one model has to do with the state of its package. A null `session` stands for the runs
// outside any.
class StateView {
 public:
  // `ranges` has an entry for each of the package's models, of which this is number `model`.
  StateView(const formats::StatePlan& plan, size_t model, const Weights& weights,
            std::span<const WeightRange> ranges);

  bool is_empty() const { return is_empty_; }
  bool writes() const { return writes_; }
  // Whether some lies in its instance, of which there can then be only one.
  bool is_hidden() const { return is_hidden_; }

  std::span<shim::Storage> SlotsIn(State& session) const {
    return std::span(session.slots).subspan(first_slot_, num_slots_);
  }

  // The tensors that a run may write to.
  std::vector<shim::Tensor> Tensors(const Weights& weights, State* session) const;

  bool may_have_compiled_in() const { return !compiled_in_.empty(); }
  // Throws if a buffer has changed whose first value the model may have in its code.
  void RequireCompiledValues(const Weights& weights, State* session) const;

 private:
  struct CompiledIn {
    size_t position;
    size_t slot;
    std::optional<uint32_t> checksum;  // Empty if the package came without the value.
  };

  WeightRange range_;
  size_t first_slot_;
  size_t num_slots_;
  bool writes_;
  bool is_hidden_;
  bool is_empty_;
  std::vector<CompiledIn> compiled_in_;
};

}  // namespace aoti::runner
