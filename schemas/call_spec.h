// Names a model's inputs and outputs from PyTorch's call specs (pytree JSON).
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace aoti::schemas {

// Both functions return `count` distinct names. Neither throws on a missing or
// malformed spec: a name that is not certain is "inputN" or "outputN", where N
// is the position among the model's real inputs or outputs.

// A keyword argument is named by its dotted path ("mask", "cache.0.key"), a
// positional one "inputN". The spec also lists leaves that are not tensors, and
// so not inputs; `argument_names` ("arg6_1", ...), if known, may tell which.
// Their numbers count the leaves too, after at least `min_weights` weights.
std::vector<std::string> InputNames(std::string_view in_spec, size_t count,
                                    std::span<const std::string> argument_names = {},
                                    size_t min_weights = 0);

// An output within a dict or dataclass is named by its dotted path ("logits",
// "hidden_states.2"), any other "outputN". The spec does not record the fields
// of a named tuple, which therefore counts as a tuple.
std::vector<std::string> OutputNames(std::string_view out_spec, size_t count);

}  // namespace aoti::schemas
