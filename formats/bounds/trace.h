// What one run of a model does to memory, in terms of the sizes of its inputs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "formats/bounds/terms.h"

namespace aoti::formats::bounds {

// A number that each call gives.
struct Given {
  enum class Kind : uint8_t {
    kSize,
    kStride,  // Of a dimension that the input lacks, it is the extent.
    kExtent,  // How many elements lie from the input's first to its last.
    kFound,   // The `dim`-th whole number that the run reads from a tensor that it computed.
  };

  auto operator<=>(const Given&) const = default;

  Kind kind = Kind::kSize;
  size_t input = 0;
  size_t dim = 0;
};

struct Layout {
  std::vector<Term> sizes;
  std::vector<Term> strides;
};

// A place in Trace::tensors.
using TensorId = size_t;

struct TracedTensor {
  TensorId root = 0;  // The tensor whose memory it views, or itself.
  Term offset{};      // From that one's first element.
  // These two are empty where the source does not state them. Only a root has an extent.
  std::optional<Layout> layout;
  std::optional<Term> extent;
};

struct Access {
  TensorId tensor = 0;
  Term when{};
  std::optional<Term> index;  // From the tensor's first element. Empty if data decides it.
};

struct Operand {
  TensorId tensor = 0;
  std::string_view element_type;  // As a kernel takes it: "float".
};

struct Step {
  enum class Kind : uint8_t { kKernel, kUnreadKernel, kOperator, kView };

  // Whether one of the PyTorch operators that it was compiled from has such a word in its name.
  bool StemsFrom(std::span<const std::string_view> words) const;

  Kind kind = Kind::kOperator;
  std::string_view name;
  std::string_view origins;  // A kernel's name, or the comment above an operator.
  Term when{};
  std::vector<Operand> operands;
  std::vector<Access> accesses;  // A view accesses each of its elements.
};

// Something other than an access that the code takes for granted.
struct Premise {
  enum class Kind : uint8_t {
    kDivisor,    // It is not 0.
    kSize,       // It is not negative.
    kBoundary,   // What an index is compared with is not negative. It need not be a size.
    kUnwrapped,  // An index is not negative, though the code would count it from the end.
    kExtreme,    // A maximum or minimum is of at least one element.
  };

  Kind kind = Kind::kSize;
  Term holds{};
};

// Loops that are equal but for their place in the code share a counter, and so their claims.
inline size_t LoopIdentity(size_t depth, bool by_one) { return (4 * depth) + (by_one ? 0 : 2); }
// For a counter that is no loop's.
inline size_t OtherIdentity(size_t number) { return (2 * number) + 1; }
// Whether it is the variable of a loop that takes one element at a time.
inline bool CountsByOne(const Node& node) {
  return node.op == Op::kCounter && static_cast<size_t>(node.value) % 4 == 0;
}

// Its text is that of the source, which must outlive it.
struct Trace {
  Term Give(Given given);
  // A tensor with memory of its own.
  TensorId AddRoot(std::optional<Layout> layout);
  Term ExtentOf(const Layout& layout);

  Terms terms;
  std::vector<Given> givens;
  std::map<Given, Term> given_terms;
  std::vector<TracedTensor> tensors;  // The inputs come first.
  std::vector<TensorId> outputs;
  std::vector<Step> steps;
  std::vector<Premise> premises;
  std::vector<Term> long_sums;  // The length of each that is added up in chunks.
  size_t num_found = 0;
};

}  // namespace aoti::formats::bounds
