// Matches tensors from files to a model's inputs or outputs.
#pragma once

#include <aoti/c/model.h>
#include <aoti/tensor.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/tensors/named_tensor.h"

namespace aoti::cli {

// One place for each input, or for each output. It collects what goes wrong, so
// that one error can list it all.
class Slots {
 public:
  // `keys` are those that the user gives, which may settle what the inputs are called.
  static Slots ForInputs(const AotiSignature& signature, const std::vector<std::string>& keys = {});
  static Slots ForOutputs(const AotiSignature& signature);

  // The slot that a key means: its name, or "inputN" or "outputN", or
  // numpy.savez's "arr_N".
  std::optional<size_t> Find(std::string_view key) const;

  // As Find, but an unknown key is a problem. `source` says where the key is from.
  std::optional<size_t> Require(std::string_view key, std::string_view source);

  // Puts a tensor in the slot that its name means. One with no name goes, in
  // Take, to the first slot that is still empty.
  void Add(io::NamedTensor named, const std::string& source);

  void AddProblem(std::string problem) { problems_.push_back(std::move(problem)); }

  enum class Missing : bool { kIsAProblem, kIsLeftEmpty };

  // The tensors in order. Throws if there were problems, and lists them under `heading`.
  std::vector<Tensor> Take(std::string_view heading, Missing missing) &&;

 private:
  struct Slot {
    std::string name;
    std::string source;
    Tensor tensor;
  };

  explicit Slots(std::string_view kind) : kind_(kind) {}
  void PlaceUnnamed();

  std::string_view kind_;  // "input" or "output".
  std::vector<Slot> slots_;
  std::vector<Slot> unnamed_;
  std::vector<std::string> problems_;
};

}  // namespace aoti::cli
