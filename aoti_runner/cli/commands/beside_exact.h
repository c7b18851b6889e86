// What --precision costs and gains.
#pragma once

#include <aoti/tensor.h>

#include <string>
#include <vector>

#include "aoti_runner/cli/options/options.h"

namespace aoti::cli {

struct BesideExact {
  std::string AsText() const;

  std::string precision;
  // For each output: its largest error, as a share of the exact one's largest magnitude.
  std::vector<std::string> errors;
  double worst_error = 0;  // Among the outputs that are not integers.
  // Medians of runs that took turns.
  double seconds = 0;
  double exact_seconds = 0;
};

// Loads the model anew, with and without its precision, so that both start from the same state.
// `inputs` are on the host, and are not written to.
BesideExact CompareWithExact(const ModelOptions& options, const std::vector<Tensor>& inputs);

}  // namespace aoti::cli
