// The host's side of one call of an op.
#pragma once

#include <aoti/c/plugin.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "aoti_shim/core/tensor.h"
#include "proxy_executor/registry/host.h"
#include "proxy_executor/registry/op_registry.h"

namespace aoti::shim {
class ValueList;
}

namespace aoti::proxy {

// Describes `tensor` as an argument, in `description`. Both must outlive the value.
AotiValue LendTensor(const shim::Tensor& tensor, bool writable,
                     DLManagedTensorVersioned& description);

// See aoti_ops_keep_argument.
DLManagedTensorVersioned* KeepArgument(const DLManagedTensorVersioned& argument);

// The tensor behind a value that LendTensor made, as every tensor argument is.
inline const shim::Tensor& LentTensor(const AotiValue& value) {
  return *static_cast<const shim::Tensor*>(value.as.tensor->manager_ctx);
}

// Where the model that calls an op runs.
struct OpEnvironment {
  const OpRegistry* ops = nullptr;  // For an op that calls others.
  Device device;
  // False where every tensor of the model is on its GPU.
  bool has_host_tensors = true;
};

// A subclass says what becomes of the results. They have been checked against the
// op's schema, and each arrives once. A handler may throw, which fails the call.
class OpCall : private AotiOpContext {
 public:
  OpCall(const Op& op, const OpEnvironment& environment) noexcept;
  OpCall(const OpCall&) = delete;
  OpCall& operator=(const OpCall&) = delete;

  const Op& op() const { return op_; }

  // Calls the op. Throws if it fails or leaves a result unset. `kept_results`, if
  // there is one, also gets each result as the op set it.
  void Run(std::span<const AotiValue> arguments, shim::ValueList* kept_results = nullptr);

  // The environment of the innermost op that is running on this thread, or null.
  static const OpEnvironment* CurrentEnvironment() noexcept;

 protected:
  ~OpCall() = default;

  const OpEnvironment& environment() const { return environment_; }

  virtual void OnNone(size_t result) = 0;
  virtual void OnInt(size_t result, int64_t value) = 0;
  // A list announces its length, and then each of its tensors arrives.
  virtual void OnList(size_t result, size_t length) = 0;
  // `element` is 0 outside a list.
  virtual void OnTensor(size_t result, size_t element, shim::Tensor tensor) = 0;

 private:
  friend struct HostFunctions;

  void ChooseDevice();
  void SetResult(size_t index, const AotiValue& value);
  void KeepResult(size_t index, const AotiValue& value, const std::vector<shim::Tensor>& tensors);
  shim::Tensor Adopt(DLManagedTensorVersioned* tensor) const;

  const Op& op_;
  const OpEnvironment& environment_;
  std::span<const AotiValue> arguments_;
  shim::ValueList* kept_results_ = nullptr;
  uint64_t results_set_ = 0;  // A bit for each.
  FirstError error_;
};

}  // namespace aoti::proxy
