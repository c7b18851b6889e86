#include "aoti_shim/adapter/adapter.h"

#include "aoti_shim/core/device_backend.h"

namespace aoti::shim {
namespace {

class WatchedShimOp final : public WatchedOp {
 public:
  explicit WatchedShimOp(const ErasedCall& call) : call_(call) { name = call.name; }

  std::span<const AotiValue> Arguments() override {
    for (const ErasedArgument& argument : call_.arguments) {
      if (argument.describe == nullptr) continue;
      try {
        argument.describe(arguments_, argument.value);
      } catch (const Error&) {
        arguments_.Add(std::nullopt);  // The operator will say what is wrong with it.
      }
    }
    return arguments_.values();
  }

  void Run() override {
    call_.run();
    has_run_ = true;
  }

  std::span<const AotiValue> Results() override {
    for (const ErasedArgument& argument : call_.arguments) {
      if (argument.describe == nullptr)
        results_.Add(Decode(*static_cast<const Out*>(argument.value)));
    }
    for (const AtenTensorHandle* out : call_.outs) results_.Add(Decode(out));
    return results_.values();
  }

  // The model takes no handle from a call that fails.
  void TakeResultsBack() const noexcept {
    for (AtenTensorHandle* out : call_.outs) {
      if (has_run_ && out != nullptr) DeleteHandle(std::exchange(*out, nullptr));
    }
  }

 private:
  const ErasedCall& call_;
  ValueList arguments_;
  ValueList results_;
  bool has_run_ = false;
};

}  // namespace

void FailOffHost(Device device) {
  Fail(ErrorCode::kUnsupported, "it runs on the CPU alone, and not on ", device);
}

AOTITorchError CallWatched(const ErasedCall& call) noexcept {
  WatchedShimOp op(call);
  OpWatcher* const watcher = OpWatcher::Current();
  const AOTITorchError status =
      GuardUnlessStopped(call.name, [&] { watcher != nullptr ? watcher->Watch(op) : op.Run(); });
  if (status != kSuccess) op.TakeResultsBack();
  return status;
}

}  // namespace aoti::shim
