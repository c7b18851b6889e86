// Finds the state of models that are loaded together: the weights that any of them writes to.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/package/compiled_model.h"

namespace aoti::formats {

// A position counts a model's weights in the library's order, without the folded ones.
struct WeightPlace {
  size_t model = 0;
  size_t position = 0;
};

struct ModelState {
  std::optional<size_t> BufferAt(size_t position) const {
    return position < buffers.size() ? buffers[position] : std::nullopt;
  }

  // By position, the number of the state's buffer that a weight views. Weights of one name, dtype
  // and shape view one buffer, and so do those of one file.
  std::vector<std::optional<size_t>> buffers;
  bool writes = false;  // Whether it may write to any state.
  // Why it has state that cannot be told from its other weights, or that lies within its code.
  // Empty if it has none.
  std::string hidden_reason;
  // State that the model lacks, though it may have read it: PyTorch compiles the value of such a
  // buffer into a model that does not write to it, and records nothing of that.
  std::vector<WeightPlace> maybe_compiled_in;
};

struct StatePlan {
  std::vector<ModelState> models;
  std::vector<std::string> obstacles;  // Why the models cannot share their state.
};

StatePlan PlanState(std::span<const CompiledModel> models);

}  // namespace aoti::formats
