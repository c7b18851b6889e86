// What a model expects of its inputs, and the check that holds callers to it.
#pragma once

#include <aoti/dtype.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "formats/signature/size_expr.h"

namespace aoti::formats {

inline constexpr size_t kMaxSymbols = 1024;
inline constexpr int64_t kUnbounded = std::numeric_limits<int64_t>::max();

struct DimSpec {
  // The sizes accepted, inclusive.
  int64_t min = 0;
  int64_t max = kUnbounded;
  // A constant for a fixed size. Empty for a dynamic size of which only the
  // bounds are known.
  std::optional<SizeExpr> size;
  // Whether `size` is only suggested by the bounds.
  bool size_is_inferred = false;
  // If `size` is empty and this is not, the size equals one of these.
  std::vector<SizeExpr> one_of;
  // In elements. Empty where the layout's dense value is meant.
  std::optional<SizeExpr> stride;
  std::string name;  // The user's, if the package has a contract: "batch".

  bool fixed() const { return min == max; }
  // "224", "s0" or "2*s0 + 1"; empty if unknown.
  std::string Expression() const { return size ? size->ToString() : std::string(); }
};

struct InputSpec {
  std::string name;  // For messages and callers: "pixels", "input0".
  DType dtype = DType::kFloat32;
  std::vector<DimSpec> dims;
  // The dimensions that have no stride, outermost first, among any others. Empty if the source does
  // not state their order, and they are then taken in the usual one.
  std::vector<size_t> nesting;
  // False only if the source proves that the model just reads this input. An
  // input that is returned, whole or as a view, is not thereby written.
  bool may_be_written = true;
  bool is_written = false;  // For certain.
  bool on_host = false;     // Whether the source says so. It tells only in a model for a GPU.

  // "float32[1..64, 3, 224, 224]"; "1.." has no upper bound.
  std::string ToString() const;
};

// An input as a caller gave it.
struct InputShape {
  DType dtype = DType::kFloat32;
  std::span<const int64_t> sizes;
};

// The strides that the model expects of an input.
std::vector<int64_t> StridesOf(const InputSpec& input, std::span<const int64_t> sizes,
                               std::span<const int64_t> symbols);

// Its const functions are safe to use from several threads.
class Signature {
 public:
  // The inputs for some values of the symbols, which need not be within their bounds.
  struct Sample {
    std::vector<InputShape> Shapes() const;

    std::vector<std::vector<int64_t>> sizes;
    std::vector<int64_t> strides;  // Input after input.
  };

  Signature() = default;

  // Symbols are numbered from 0, and each must occur in some size of the form
  // a*s + b with a > 0, from which Check learns its value. Throws kBadFormat otherwise, or
  // beyond kMaxRank or kMaxSymbols.
  explicit Signature(std::vector<InputSpec> inputs);

  const std::vector<InputSpec>& inputs() const { return inputs_; }

  // The sum of the inputs' ranks.
  size_t total_rank() const { return plans_.size(); }

  size_t num_symbols() const { return bindings_.size(); }

  // Whether the symbols decide each size.
  bool StatesEverySize() const;

  // Verifies the count, dtypes, ranks, sizes, bounds, and shared and derived
  // dimensions; throws kInvalidArgument with a line for each bad input. Then
  // writes the strides that the model expects, input after input, to `strides`,
  // which holds total_rank() numbers, and the symbols' values to `symbols`, which
  // holds at least num_symbols(). Allocates only on failure.
  void Check(std::span<const InputShape> given, std::span<int64_t> strides,
             std::span<int64_t> symbols) const;

  // Small sizes for each input that Check accepts, 2 or more where allowed.
  const std::vector<std::vector<int64_t>>& example_sizes() const { return example_sizes_; }
  void set_example_sizes(std::vector<std::vector<int64_t>> sizes) {
    example_sizes_ = std::move(sizes);
  }

  // The values nearest to `wanted` that the bounds allow.
  std::vector<int64_t> ExampleSymbols(int64_t wanted = 2) const;
  Sample SampleAt(std::span<const int64_t> symbols) const;

 private:
  // Where a symbol's value comes from.
  struct Binding {
    size_t input = 0;
    size_t dim = 0;
    SizeExpr::Linear size;
  };
  // A DimSpec, prepared for Check.
  struct DimPlan {
    int64_t min = 0;
    int64_t max = 0;
    int64_t stride = -1;   // If it is a constant.
    bool derived = false;  // The size must equal its expression.
    uint8_t inner = 0;     // Entry k of an input: its k-th innermost dimension.
  };

  void BindSymbols();
  static bool Bind(const Binding& binding, std::span<const InputShape> given, int64_t& value);
  bool Matches(std::span<const InputShape> given, std::span<int64_t> symbols) const;
  std::string Explain(std::span<const InputShape> given) const;
  std::string Disagreement(size_t input, size_t dim, std::span<const InputShape> given,
                           std::span<const int64_t> symbols) const;
  std::string Label(size_t input) const;

  std::vector<InputSpec> inputs_;
  std::vector<Binding> bindings_;  // By symbol.
  std::vector<DimPlan> plans_;     // Input after input.
  std::vector<std::vector<int64_t>> example_sizes_;
};

}  // namespace aoti::formats
