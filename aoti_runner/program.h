#pragma once

#include <memory>

#include "aoti_runner/weights.h"
#include "aoti_shim/link/library_image.h"
#include "schemas/compiled_model.h"

namespace aoti::runner {

// What the instances of a model share. It refers to no file.
struct Program {
  // Reads and verifies the code and the weights. `own_checks` switches on the
  // model's own input checks.
  Program(const schemas::CompiledModel& model, bool own_checks);

  schemas::WeightStorage storage;
  Weights weights;
  std::shared_ptr<const shim::LibraryImage> image;
  bool model_checks_inputs;
  unsigned max_team_size;  // 0 if any team suits the model's kernels.
};

}  // namespace aoti::runner
