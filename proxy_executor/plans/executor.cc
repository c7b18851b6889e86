#include "proxy_executor/plans/executor.h"

#include <aoti/scratch_array.h>

#include <algorithm>
#include <utility>

#include "aoti_shim/link/model_team.h"
#include "base/fail.h"
#include "proxy_executor/plans/argument_type.h"
#include "proxy_executor/plans/watched_call.h"

namespace aoti::proxy {

Executor::Executor(const schemas::fb::OpCalls& calls, const OpRegistry& ops,
                   const BufferSpecs& buffers) {
  plans_.reserve(calls.nodes()->size());
  for (const schemas::fb::Node* node : *calls.nodes()) {
    const Op* op = ops.Find(Text(node->target()));
    if (op == nullptr)
      Fail(ErrorCode::kUnsupported, "the op ", Text(node->target()), " is missing");
    plans_.push_back({*op, node->name()->str(), {*node, op->schema}, {*node, op->schema, buffers}});
  }
}

void Executor::Call(const ProxyRun& run, int node, std::span<const int64_t> ints,
                    std::span<const AtenTensorHandle> handles) const {
  if (node < 0 || std::cmp_greater_equal(node, plans_.size())) {
    Fail(ErrorCode::kBadFormat, "the model calls node ", node, ", and its node file has ",
         plans_.size(), " nodes; use the file that was written with this library");
  }
  const Plan& plan = plans_[node];
  try {
    Dispatch(plan, run, ints, handles);
  } catch (...) {
    RethrowWithContext(Concat(plan.op.name, " (node ", plan.node_name, ')'));
  }
}

void Executor::Dispatch(const Plan& plan, const ProxyRun& run, std::span<const int64_t> ints,
                        std::span<const AtenTensorHandle> handles) {
  const ArgumentPlan& arguments = plan.arguments;
  const size_t num_ints = arguments.num_ints() + plan.results.num_ints();
  const size_t num_handles = arguments.num_tensors() + plan.results.num_tensors();
  const bool with_defaults =
      ints.size() == arguments.num_ints_with_defaults() + plan.results.num_ints();
  if ((ints.size() != num_ints && !with_defaults) || handles.size() != num_handles) {
    Fail(ErrorCode::kBadFormat, "the model passes ", ints.size(), " ints and ", handles.size(),
         " tensors, and its node file describes ", num_ints, " and ", num_handles,
         "; use the file that was written with this library");
  }
  detail::ScratchArray<AotiValue, 64> values(arguments.num_values());
  detail::ScratchArray<DLManagedTensorVersioned, 32> descriptions(arguments.num_tensors());
  ResultPlan::Call call(plan.op, run.environment, plan.results,
                        ints.last(plan.results.num_ints()).data(),
                        handles.last(plan.results.num_tensors()).data(), run.symbols);
  const std::span<const AotiValue> filled = arguments.Fill(
      ints.data(), with_defaults, handles.data(), values.data(), descriptions.data());
  // The model was compiled for some GPU, and may have been loaded on another.
  if (const Device own = run.environment.device; own.type == DeviceType::kCuda) {
    for (AotiValue& value : std::span(values.data(), arguments.num_values())) {
      if (value.kind == AOTI_VALUE_DEVICE && value.as.device.type == AOTI_DEVICE_CUDA)
        value.as.device.index = own.index;
    }
  }
  if (shim::OpWatcher* watcher = shim::OpWatcher::Current()) [[unlikely]] {
    WatchedCall watched(call, plan.node_name, arguments.names(), filled);
    watcher->Watch(watched);
  } else {
    call.Run(filled);
  }
}

}  // namespace aoti::proxy

struct AOTIProxyExecutorOpaque;

// Models from PyTorch 2.9 and older ignore the status and go on to read the missing
// result, so a failure leaves by an exception instead.
AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_proxy_executor_call_function,
                   AOTIProxyExecutorOpaque* handle, int node, int num_ints, int64_t* ints,
                   int num_handles, AtenTensorHandle* handles) {
  const AOTITorchError status = aoti::shim::GuardUnlessStopped("", [&] {
    const auto* run = reinterpret_cast<const aoti::proxy::ProxyRun*>(handle);
    if (run == nullptr)
      aoti::Fail(aoti::ErrorCode::kModelFailed,
                 "the model calls a custom op while folding constants, which its node file does "
                 "not describe; compile it without use_runtime_constant_folding");
    run->executor.Call(*run, node, {ints, static_cast<size_t>(std::max(num_ints, 0))},
                       {handles, static_cast<size_t>(std::max(num_handles, 0))});
  });
  if (status != aoti::shim::kSuccess) aoti::shim::AbandonModelCode();
  return status;
}
