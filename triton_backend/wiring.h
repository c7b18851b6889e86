// Ties the tensors of a configuration to those of its model.
#pragma once

#include <aoti/model.h>

#include <cstddef>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace aoti::triton {

// A tensor as requests and responses have it.
struct Port {
  std::string name;
  size_t index = 0;  // Among the model's inputs or outputs.
  std::optional<DType> dtype;
  std::vector<int64_t> shape;  // With the batch, and with -1 for any size.
  bool is_state = false;       // Whether it is an output that Triton keeps for its sequence.
};

struct Wiring {
  bool is_batched() const { return max_batch_size > 0; }
  // Triton has no scalars. It gives one, or a batch of them, a last dimension of size 1.
  size_t scalar_rank() const { return is_batched() ? 1 : 0; }

  int64_t max_batch_size = 0;
  std::vector<Port> inputs;  // In the model's order.
  std::vector<Port> outputs;
};

// Adds to `config` the names, the types and the shapes that it leaves out.
void CompleteTensors(const Model& model, nlohmann::json& config);

// Throws if `config` contradicts the model, and says where.
Wiring Wire(const Model& model, const nlohmann::json& config);

}  // namespace aoti::triton
