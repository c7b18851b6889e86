#pragma once

#include <memory>

#include "aoti_runner/options.h"
#include "aoti_runner/weights.h"
#include "aoti_shim/link/library_image.h"
#include "proxy_executor/executor.h"
#include "schemas/compiled_model.h"

namespace aoti::runner {

// What the instances of a model share. It refers to no file.
struct Program {
  // Reads and verifies the code and the weights. Plans the custom op calls.
  Program(const schemas::CompiledModel& model, const LoadSettings& settings);

  schemas::WeightStorage storage;
  Weights weights;
  std::shared_ptr<const shim::LibraryImage> image;
  bool model_checks_inputs;
  unsigned max_team_size;  // 0 if any team suits the model's kernels.
  int min_team_size;
  proxy::OpRegistry ops;
  proxy::Executor executor;
};

}  // namespace aoti::runner
