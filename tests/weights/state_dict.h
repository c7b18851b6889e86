// The fixtures of tests/fixtures/models/weight_updates.py.
#pragma once

#include <aoti/weights.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "formats/tensors/tensor_file.h"
#include "tests/support/fixtures.h"

namespace aoti::testing {

// A fixture's "old" or "new" state_dict.
class StateDict {
 public:
  StateDict(std::string_view fixture, const std::string& which,
            std::string_view version = kDefaultTorchVersion)
      : tensors_(io::ReadTensorFile(FixturePath(fixture, which + ".safetensors", version))) {}

  std::vector<WeightValue> StartingWith(std::string_view prefix) const {
    std::vector<WeightValue> values;
    for (const auto& [name, tensor] : tensors_) {
      if (name.starts_with(prefix)) values.push_back({name, tensor});
    }
    return values;
  }

  // But for the one that PyTorch compiles in.
  std::vector<WeightValue> All() const {
    std::vector<WeightValue> values = StartingWith("");
    std::erase_if(values, [](const WeightValue& value) { return value.name == "tiny"; });
    return values;
  }
  TensorView At(std::string_view name) const { return StartingWith(name).at(0).tensor; }

  void GiveTo(const Model& model) const { UpdateWeights(model, All(), {.ignore_unknown = true}); }

 private:
  std::vector<io::NamedTensor> tensors_;
};

inline ::testing::AssertionResult RunsAs(const Model& model, const Case& call) {
  return MatchesEager(model.Run(call.inputs), call.outputs);
}

}  // namespace aoti::testing
