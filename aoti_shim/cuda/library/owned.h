#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string_view>
#include <type_traits>

#include "aoti_shim/cuda/library/status.h"

namespace aoti::shim::cuda {

template <auto kDestroy>
struct Destroyer {
  template <typename T>
  void operator()(T* handle) const noexcept {
    kDestroy(handle);
  }
};

// A handle of one of NVIDIA's libraries, which `kDestroy` destroys.
template <typename Handle, auto kDestroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<kDestroy>>;

// Calls a function that makes a handle through its first parameter.
template <typename Result, typename Function, typename... Args>
Result Create(std::string_view action, Function create, Args... args) {
  typename Result::pointer handle = nullptr;
  Check(create(&handle, args...), action);
  return Result(handle);
}

using Event = Owned<cudaEvent_t, cudaEventDestroy>;

inline Event NewEvent() {
  return Create<Event>("create an event", cudaEventCreateWithFlags, cudaEventDisableTiming);
}

}  // namespace aoti::shim::cuda
