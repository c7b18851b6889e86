#include "proxy_executor/registry/host.h"

#include <string_view>
#include <utility>

#include "aoti_shim/core/dlpack.h"
#include "aoti_shim/threads/interruption.h"
#include "aoti_shim/threads/parallel.h"
#include "base/fail.h"
#include "proxy_executor/registry/op_call.h"

namespace aoti::proxy {

void FirstError::Record() noexcept {
  if (std::exchange(failed_, true)) return;
  try {
    error_ = CurrentError();
  } catch (...) {
    error_.reset();
  }
}

void FirstError::Throw() const {
  if (error_) Fail(error_->code(), error_->what());
  if (failed_) Fail(ErrorCode::kOutOfMemory, "out of memory");
  Fail(ErrorCode::kModelFailed, "it failed without giving a reason");
}

struct HostFunctions {
  static OpCall& CallOf(AotiOpContext* context) { return *static_cast<OpCall*>(context); }

  static const char* Reason(const char* message) {
    return message != nullptr ? message : "no reason given";
  }

  static int32_t Define(AotiRegistry* registry, const AotiOpDefinition* definition) noexcept {
    return registry->error.Catch([&] {
      if (definition == nullptr) Fail(ErrorCode::kInvalidArgument, "an op's definition is null");
      registry->ops.Define(*definition);
    });
  }

  static int32_t FailToDefine(AotiRegistry* registry, const char* message) noexcept {
    return registry->error.Catch([&] { Fail(ErrorCode::kInvalidArgument, Reason(message)); });
  }

  static int32_t Allocate(AotiOpContext* context, int32_t dtype, int32_t rank, const int64_t* sizes,
                          const int64_t* strides, DLManagedTensorVersioned** tensor) noexcept {
    OpCall& call = CallOf(context);
    return call.error_.Catch([&] {
      if (tensor != nullptr) *tensor = nullptr;
      if (tensor == nullptr || rank < 0 || (rank > 0 && sizes == nullptr)) {
        Fail(ErrorCode::kInvalidArgument, "allocate got a null pointer or a negative rank");
      }
      const shim::IntSpan shape(sizes, rank);
      const shim::Dims layout =
          strides != nullptr ? shim::Dims(shim::IntSpan(strides, rank)) : shim::DenseStrides(shape);
      const Device device = {static_cast<DeviceType>(context->device.type), context->device.index};
      *tensor = shim::ExportToDLPack(
          shim::Tensor::EmptyStrided(shim::ToDType(dtype), shape, layout, device));
    });
  }

  static int32_t SetResult(AotiOpContext* context, size_t index, const AotiValue* value) noexcept {
    OpCall& call = CallOf(context);
    return call.error_.Catch(
        [&] { call.SetResult(index, value != nullptr ? *value : AotiValue{}); });
  }

  static int32_t FailCall(AotiOpContext* context, const char* message) noexcept {
    // Only an exception's text crosses the ABI.
    const std::string_view reason = Reason(message);
    const bool lacks_memory = reason.starts_with("out of memory") || reason == "std::bad_alloc";
    return CallOf(context).error_.Catch(
        [&] { Fail(lacks_memory ? ErrorCode::kOutOfMemory : ErrorCode::kModelFailed, reason); });
  }

  static void ParallelFor(AotiOpContext* context, int64_t begin, int64_t end, int64_t grain,
                          void (*body)(void*, int64_t, int64_t), void* data) noexcept {
    // The op could not tell that its loop was left out.
    const shim::Interruption::Scope uninterrupted(nullptr);
    CallOf(context).error_.Catch([&] {
      shim::ParallelFor(begin, end, grain,
                        [&](int64_t first, int64_t last) { body(data, first, last); });
    });
  }
};

const AotiHost& Host() {
  static constexpr AotiHost kHost = {
      sizeof(AotiHost),          HostFunctions::Define,    HostFunctions::FailToDefine,
      HostFunctions::Allocate,   HostFunctions::SetResult, HostFunctions::FailCall,
      HostFunctions::ParallelFor};
  return kHost;
}

}  // namespace aoti::proxy
