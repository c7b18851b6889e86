// Finds the model's input or output that a name in a configuration stands for.
#pragma once

#include <aoti/c/model.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace aoti::triton {

// A name may be the model's own, or as Triton's PyTorch back end has it: "INPUT__0", with anything
// before the number, or a path such as "ARGS[0]", "KWARGS[mask]" or "RESULT[logits]".
class TensorNames {
 public:
  // `configured` tell which arguments are tensors, where a stock package does not.
  static TensorNames OfInputs(const AotiSignature& signature,
                              std::span<const std::string> configured);
  static TensorNames OfOutputs(const AotiSignature& signature);

  std::optional<size_t> Find(const std::string& name) const;

  const std::vector<std::string>& own() const { return own_; }

 private:
  std::vector<std::string> own_;
  std::vector<std::vector<std::string>> aliases_;  // For each tensor.
};

}  // namespace aoti::triton
