// What a model's generated source says about its code, apart from its interface.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/source/weight_uses.h"

namespace aoti::formats {

// Yes, no or unknown. It is no bool, so each caller must say which way unknown goes.
class Fact {
 public:
  Fact() = default;  // Unknown.
  explicit Fact(bool known) : known_(known) {}

  bool possibly() const { return known_.value_or(true); }
  bool certainly() const { return known_.value_or(false); }

 private:
  std::optional<bool> known_;
};

// The text that a package carries. A bare library has none.
struct GeneratedSource {
  // The text that defines the CPU kernels, if it is here. Up to PyTorch 2.6 that is the wrapper.
  std::optional<std::string_view> KernelDefinitions() const;

  std::optional<std::string_view> wrapper;
  std::optional<std::string_view> kernel_file;
};

// Each is unknown, or empty, where the text that would tell is missing.
struct SourceFacts {
  Fact checks_own_inputs;
  Fact uses_matrix_unit;
  Fact divides_integers;   // By a number that its inputs' values decide.
  Fact uses_host_tensors;  // Read only for a CUDA model.
  std::optional<size_t> proxy_calls;
  // The names of the kernel binaries that a CUDA model loads from files.
  std::optional<std::vector<std::string>> kernel_binaries;
  std::optional<std::string> compile_command;
  WeightUses weight_uses;  // Read only for a CPU model.
};

SourceFacts ReadSourceFacts(const GeneratedSource& source, bool is_for_cuda);

}  // namespace aoti::formats
