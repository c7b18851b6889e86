// Adapts typed C++ functions to the conventions of PyTorch's C shim.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "aoti_shim/adapter/handle_tracker.h"
#include "aoti_shim/adapter/op_watcher.h"
#include "aoti_shim/adapter/symbol_table.h"
#include "aoti_shim/adapter/value_list.h"
#include "aoti_shim/core/pending_error.h"
#include "aoti_shim/core/tensor.h"
#include "aoti_shim/threads/interruption.h"
#include "base/fail.h"
#include "base/function_ref.h"

// A handle is a heap-allocated aoti::shim::Tensor.
struct AtenTensorOpaque;
using AtenTensorHandle = AtenTensorOpaque*;
using AOTITorchError = int32_t;

namespace aoti::shim {

inline constexpr AOTITorchError kSuccess = 0;
inline constexpr AOTITorchError kFailure = 1;

inline AtenTensorHandle ToHandle(std::unique_ptr<Tensor> tensor) {
  if (HandleTracker* tracker = HandleTracker::Current()) [[unlikely]]
    tracker->NoteNew(tensor.get());
  return reinterpret_cast<AtenTensorHandle>(tensor.release());
}

// A handle to Tensor(args...).
template <typename... Args>
AtenTensorHandle NewHandle(Args&&... args) {
  return ToHandle(std::make_unique<Tensor>(std::forward<Args>(args)...));
}

// Accepts null.
inline void DeleteHandle(AtenTensorHandle handle) noexcept {
  auto* const tensor = reinterpret_cast<Tensor*>(handle);
  if (HandleTracker* tracker = HandleTracker::Current()) [[unlikely]]
    tracker->Remove(tensor);
  delete tensor;
}

struct HandleDeleter {
  void operator()(AtenTensorHandle handle) const noexcept { DeleteHandle(handle); }
};
using OwnedHandle = std::unique_ptr<AtenTensorOpaque, HandleDeleter>;

// The tensor behind a handle, which may be undefined.
inline Tensor& Slot(AtenTensorHandle handle) {
  if (handle == nullptr) Fail(ErrorCode::kInvalidArgument, "got a null tensor handle");
  return *reinterpret_cast<Tensor*>(handle);
}

// The tensor behind a handle, which must be defined.
inline Tensor& Unwrap(AtenTensorHandle handle) {
  Tensor& tensor = Slot(handle);
  if (!tensor.defined()) Fail(ErrorCode::kInvalidArgument, "got an undefined tensor");
  return tensor;
}

// Runs `body`, and turns an exception into a pending error and kFailure.
template <typename Body>
AOTITorchError Guard(std::string_view context, const Body& body) noexcept {
  try {
    body();
    return kSuccess;
  } catch (...) {
    SetPendingError(context);
    return kFailure;
  }
}

// Guard, at a place where a run may be stopped.
template <typename Body>
[[gnu::always_inline]] inline AOTITorchError GuardUnlessStopped(std::string_view context,
                                                                const Body& body) noexcept {
  return Guard(context, [&] {
    Interruption::CheckCurrent();
    body();
  });
}

// Arguments whose C form does not say what they mean. Wrap them in these.
struct Out {  // -> Tensor&, which the operator overwrites
  AtenTensorHandle handle;
};
struct IntList {  // -> IntSpan
  const int64_t* data;
  int64_t size;
};
struct DTypeCode {  // -> DType
  int32_t code;
};
struct OptionalDTypeCode {  // -> std::optional<DType>
  const int32_t* code;
};
struct OptionalLayoutCode {  // -> std::optional<Layout>
  const int32_t* code;
};
struct OptionalDeviceCode {  // -> std::optional<Device>
  const int32_t* type;
  int32_t index;
};
struct OptionalTensorList {  // -> std::vector<Tensor>, undefined where absent
  const AtenTensorHandle* const* data;
  int64_t size;
};

// Decode maps one C argument to what the typed function takes.
inline Tensor& Decode(AtenTensorHandle handle) { return Unwrap(handle); }
inline Tensor& Decode(Out out) { return Unwrap(out.handle); }
// An optional tensor is undefined where it is absent.
inline Tensor Decode(const AtenTensorHandle* handle) {
  return handle != nullptr && *handle != nullptr ? Slot(*handle) : Tensor();
}
inline IntSpan Decode(IntList list) {
  if (list.size < 0) Fail(ErrorCode::kInvalidArgument, "got a list of length ", list.size);
  return {list.data, static_cast<size_t>(list.size)};
}
inline DType Decode(DTypeCode dtype) { return ToDType(dtype.code); }
inline std::optional<DType> Decode(OptionalDTypeCode dtype) {
  return dtype.code != nullptr ? std::optional(ToDType(*dtype.code)) : std::nullopt;
}
inline std::optional<Layout> Decode(OptionalLayoutCode layout) {
  return layout.code != nullptr ? std::optional(static_cast<Layout>(*layout.code)) : std::nullopt;
}
inline std::optional<Device> Decode(OptionalDeviceCode device) {
  if (device.type == nullptr) return std::nullopt;
  return Device{static_cast<DeviceType>(*device.type), device.index};
}
inline std::vector<Tensor> Decode(OptionalTensorList list) {
  std::vector<Tensor> tensors;
  tensors.reserve(std::max<int64_t>(list.size, 0));
  for (int64_t i = 0; i < list.size; ++i) tensors.push_back(Decode(list.data[i]));
  return tensors;
}
struct OptionalFlag {
  const int32_t* value;
};
inline std::optional<bool> Decode(OptionalFlag flag) {
  return flag.value != nullptr ? std::optional(*flag.value != 0) : std::nullopt;
}
inline std::string_view Decode(const char* text) { return text != nullptr ? text : ""; }
template <typename T>
  requires std::is_arithmetic_v<T>
T Decode(T value) {
  return value;
}
template <typename T>
  requires std::is_arithmetic_v<T>
std::optional<T> Decode(const T* value) {
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

// Adds what observers see of an argument. One that decodes to a struct overloads this.
template <typename Arg>
void Describe(ValueList& values, const Arg& arg) {
  values.Add(Decode(arg));
}

// Where an operator's returned tensors go, in order.
template <typename... Outs>
std::array<AtenTensorHandle*, sizeof...(Outs)> Returns(Outs... outs) {
  return {outs...};
}

// Gives each tensor a handle. On failure, none keeps one.
template <size_t kCount>
void StoreResults(std::array<Tensor, kCount> tensors,
                  const std::array<AtenTensorHandle*, kCount>& outs) {
  std::array<OwnedHandle, kCount> handles;
  for (size_t i = 0; i < kCount; ++i) handles[i].reset(NewHandle(std::move(tensors[i])));
  for (size_t i = 0; i < kCount; ++i) {
    if (outs[i] != nullptr) *outs[i] = handles[i].release();
  }
}

template <typename Op, size_t kCount, typename... Args>
void DecodeAndCall(const Op& op, const std::array<AtenTensorHandle*, kCount>& outs,
                   const Args&... args) {
  if constexpr (kCount == 0) {
    op(Decode(args)...);
  } else {
    StoreResults<kCount>({op(Decode(args)...)}, outs);
  }
}

// A call without its types, so that watching it adds little code to each export.
struct ErasedArgument {
  explicit ErasedArgument(const Out& out) : value(&out) {}
  template <typename Arg>
  explicit ErasedArgument(const Arg& arg)
      : value(&arg), describe([](ValueList& values, const void* erased) {
          Describe(values, *static_cast<const Arg*>(erased));
        }) {}

  const void* value;
  void (*describe)(ValueList& values, const void* value) = nullptr;  // Null for an Out.
};
struct ErasedCall {
  std::string_view name;
  std::span<const ErasedArgument> arguments;
  std::span<AtenTensorHandle* const> outs;
  FunctionRef<void()> run;
};

// Makes the call under this thread's OpWatcher.
AOTITorchError CallWatched(const ErasedCall& call) noexcept;

// Takes copies, so that the caller's can stay in registers.
template <typename Op, size_t kCount, typename... Args>
[[gnu::cold, gnu::noinline]] AOTITorchError EraseAndCallWatched(
    std::string_view name, Op op, std::array<AtenTensorHandle*, kCount> outs,
    Args... args) noexcept {
  const std::array<ErasedArgument, sizeof...(Args)> arguments = {ErasedArgument(args)...};
  return CallWatched({name, arguments, outs, [&] { DecodeAndCall(op, outs, args...); }});
}

// The one point that every operator call passes. Decodes `args`, calls `op`, and
// stores what it returns: nothing, a Tensor, or a std::array of them. An error
// is prefixed with `name`. The operator sees to the devices of its tensors itself.
template <typename Op, size_t kCount, typename... Args>
[[gnu::always_inline]] inline AOTITorchError CallDeviceOp(
    std::string_view name, const Op& op, const std::array<AtenTensorHandle*, kCount>& outs,
    Args... args) noexcept {
  if (OpWatcher::Current() != nullptr) [[unlikely]]
    return EraseAndCallWatched(name, op, outs, args...);
  return GuardUnlessStopped(name, [&] { DecodeAndCall(op, outs, args...); });
}

[[noreturn]] void FailOffHost(Device device);

// Each throws if a decoded argument is, or names, memory that the host cannot read.
template <typename Other>
void RequireHost(const Other& /*argument*/) {}
inline void RequireHost(const std::optional<Device>& device) {
  if (device && device->type == DeviceType::kCuda) FailOffHost(*device);
}
inline void RequireHost(const Tensor& tensor) {
  if (tensor.defined()) RequireHost(std::optional(tensor.device()));
}
inline void RequireHost(const std::vector<Tensor>& tensors) {
  for (const Tensor& tensor : tensors) RequireHost(tensor);
}

template <typename Op>
struct OnHost {
  template <typename... Decoded>
  [[gnu::always_inline]] auto operator()(Decoded&&... arguments) const {
    (RequireHost(arguments), ...);
    return op(std::forward<Decoded>(arguments)...);
  }

  Op op;
};

// CallDeviceOp for an operator that runs on the CPU alone.
//
//   return CallOp("cumsum", cpu::Cumsum, Returns(ret0), self, dim, OptionalDTypeCode{dtype});
template <typename Op, size_t kCount, typename... Args>
[[gnu::always_inline]] inline AOTITorchError CallOp(
    std::string_view name, Op op, const std::array<AtenTensorHandle*, kCount>& outs,
    Args... args) noexcept {
  return CallDeviceOp(name, OnHost<Op>{op}, outs, args...);
}

}  // namespace aoti::shim
