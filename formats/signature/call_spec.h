// Names a model's inputs and outputs from PyTorch's call specs (pytree JSON).
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace aoti::formats {

using Names = std::vector<std::string>;

// These return lists of `count` distinct names. None throws on a missing or
// malformed spec: a name that is not certain is "inputN" or "outputN", where N
// is the position among the model's real inputs or outputs.

// What tells the leaves of a call that are inputs from those that were compiled in as constants.
struct InputClues {
  // "arg6_1", ...: one for each input. Their numbers count the weights, and then every leaf.
  std::span<const std::string> argument_names;
  // There may have been more, as the compiler leaves no trace of those that it drops.
  size_t min_weights = 0;
};

// Which leaves of a call are its inputs. Each may be up to `slack` later, all by the same number.
struct InputLeaves {
  std::vector<int64_t> earliest;  // Empty if nothing tells.
  int64_t slack = 0;
};

InputLeaves FindInputLeaves(std::string_view in_spec, const InputClues& clues);

// A keyword argument is named by its dotted path ("mask", "cache.0.key"), a positional one
// "inputN". There is a list for each way in which the inputs may lie among the leaves.
std::vector<Names> PossibleInputNames(std::string_view in_spec, size_t count,
                                      const InputClues& clues = {});

// The only possible list, or else numbers.
Names CertainInputNames(const std::vector<Names>& possible, size_t count);

// How many of a model's `count` outputs are the new values of parameters that it changes. They
// come first.
size_t CountNewParameters(std::string_view out_spec, size_t count);

// An output within a dict or dataclass is named by its dotted path ("logits",
// "hidden_states.2"), any other "outputN". The spec does not record the fields
// of a named tuple, which therefore counts as a tuple.
Names OutputNames(std::string_view out_spec, size_t count);

}  // namespace aoti::formats
