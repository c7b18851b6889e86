#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "aoti_runner/instance_pool.h"
#include "aoti_runner/program.h"
#include "aoti_runner/weights.h"

namespace aoti::runner {

// One set of weights, and the instances that view it. An instance never changes
// its weights for others: new weights make a new generation of the same program,
// and the old one goes with its last owner.
class Generation {
 public:
  // Makes the first instance. Weights that the model writes to get no other, so
  // their runs take turns.
  Generation(std::shared_ptr<const Program> program, std::unique_ptr<Weights> weights,
             size_t max_instances)
      : program_(std::move(program)),
        weights_(std::move(weights)),
        instances_([this] { return std::make_unique<Instance>(*program_, *weights_); },
                   weights_->is_mutable() ? 1 : max_instances) {}

  InstancePool& instances() { return instances_; }

 private:
  std::shared_ptr<const Program> program_;
  std::unique_ptr<Weights> weights_;
  InstancePool instances_;
};

}  // namespace aoti::runner
