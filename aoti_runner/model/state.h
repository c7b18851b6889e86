#pragma once

#include <memory>
#include <vector>

#include "aoti_runner/model/turn.h"
#include "aoti_shim/core/storage.h"
#include "aoti_shim/cpu/random/generator.h"
#include "aoti_shim/cuda/interface.h"

namespace aoti::runner {

// All that runs change. Each session has one, and the runs outside any session share another.
struct State {
  Turn turn;  // Guards the rest, but for the generator.
  // A storage for each weight that views a buffer, in the order of Weights::list. Empty outside a
  // session, where runs write to the weights' own values.
  std::vector<shim::Storage> slots;
  bool is_torn = false;  // Whether a session's run failed when it may have begun to write.
  // Set if the buffers are on a GPU. Runs take turns, but each may be on another stream.
  std::unique_ptr<shim::cuda::Fence> last_gpu_run;
  shim::cpu::Generator generator;
};

// Throws if it is torn.
void RequireWhole(const State& state);

}  // namespace aoti::runner
