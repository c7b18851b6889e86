#pragma once

#include <aoti/c/model.h>

#include <cstddef>
#include <memory>
#include <mutex>

#include "aoti_runner/weights/weights.h"
#include "base/function_ref.h"

namespace aoti::runner {

// PyTorch compiles a write to a parameter as one more output, and does not say which parameter it
// is. So the write is lost, and a second run would be wrong unless the host has made it.
class LostWrites {
 public:
  explicit LostWrites(const AotiSignature& signature);

  bool any() const { return count_ > 0; }

  // Calls `run`, or throws if an earlier one has succeeded on the same `weights`.
  void RunOnce(const std::shared_ptr<const Weights>& weights, FunctionRef<void()> run);

 private:
  size_t count_;
  std::mutex mutex_;
  std::weak_ptr<const Weights> spent_;
};

}  // namespace aoti::runner
