// Conditions on a call's sizes under which a model is safe to run, and their check.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/bounds/terms.h"
#include "formats/bounds/trace.h"
#include "formats/signature/signature.h"

namespace aoti::formats::bounds {

struct Claim {
  enum class Kind : uint8_t {
    kGuard,    // PyTorch's own condition, from the package's contract.
    kLayout,   // The order of an input's dimensions in memory makes no difference.
    kSize,     // No size is negative.
    kDivisor,  // No divisor is 0.
    kInside,   // An access stays inside its tensor.
    kRow,      // An access does not stray into the next row.
    kShape,    // An input has the rows that the code steps over.
    kExtreme,  // A maximum or minimum is of at least one element.
    // Its term says that a tensor's last element is left out, which must not always be so.
    kWhole,
  };

  Kind kind = Kind::kGuard;
  Term term{};
  std::optional<size_t> input;  // That it is about.
  std::string text;             // Of a guard, in the user's words.
};

// What a call gives.
struct CallSizes {
  std::span<const InputShape> inputs;
  std::span<const int64_t> strides;  // Input after input.
  std::span<const int64_t> found;    // So far; see Given::Kind::kFound.
};

// The value of each. It is NaN for a number that is yet to be found, or a size that is not there.
std::vector<double> ValuesOf(std::span<const Given> givens, const CallSizes& call);

// Immutable, so safe to use from several threads.
class Claims {
 public:
  Claims() = default;
  // Keeps only what it needs of `trace`.
  Claims(const Trace& trace, std::vector<Claim> claims);

  bool empty() const { return claims_.empty(); }

  struct Breach {
    const Claim* claim;
    bool is_certain;  // Otherwise it was too hard to decide.
  };
  // The first claim that is not shown to hold. One that awaits a number is passed over.
  std::optional<Breach> FindBreach(const CallSizes& call) const;

 private:
  std::vector<Node> nodes_;
  std::vector<Given> givens_;
  std::vector<Claim> claims_;
  std::vector<size_t> awaited_;  // For each node, how many numbers must have been found.
};

// Throws kInvalidArgument with the sizes and the reason. `names` are the inputs'.
[[noreturn]] void FailBreach(Claims::Breach breach, std::span<const InputShape> inputs,
                             std::span<const std::string> names);

}  // namespace aoti::formats::bounds
