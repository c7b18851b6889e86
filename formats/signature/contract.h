// What aoti_runner.export records beside a model, because PyTorch does not. docs/contract.md
// describes the file.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "formats/signature/signature.h"

namespace aoti::formats {

inline constexpr uint64_t kMaxContractBytes = uint64_t{64} << 20;

// What became of the entries of a module's state_dict that are not among the model's weights.
struct WeightFates {
  std::map<std::string, std::string, std::less<>> tied;      // To the weight of this name.
  std::map<std::string, uint32_t, std::less<>> compiled_in;  // With this CRC-32 of its elements.
  std::set<std::string, std::less<>> unused;
};

struct Contract {
  struct Dim {
    int64_t min = 0;
    int64_t max = kUnbounded;
    std::string name;  // "batch" or "2*half". Sizes of one name are equal. Empty for a fixed size.
    int64_t example_size = 0;
    int64_t example_stride = 0;
  };
  struct Input {
    std::string name;
    bool written = false;
    std::vector<Dim> dims;
  };
  struct Guard {
    std::string code;  // "sizes[0][1] % 4 == 0", in C++.
    std::string text;  // "x.shape[1] % 4 == 0".
  };

  // Throws kBadFormat if it is malformed, and kUnsupported if it is of a later version.
  static Contract Parse(std::string text);

  // Puts what it records in place of what the source only suggests. Throws kBadFormat if it is not
  // the contract of that model.
  Signature Amend(const Signature& from_source) const;

  // Throws kBadFormat unless it has so many.
  void RequireInputs(size_t count) const;

  std::vector<std::string> InputNames() const;
  std::vector<std::vector<int64_t>> ExampleSizes() const;

  std::string text;
  std::vector<Input> inputs;
  std::vector<Guard> guards;
  WeightFates weights;
  std::string cpu_capability;  // That PyTorch's own operators ran with: "AVX2".
};

}  // namespace aoti::formats
