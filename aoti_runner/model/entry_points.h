// The C functions that a model library exports.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/link/private_library.h"

namespace aoti::runner {

// A function of the library. Calls see the instance's own thread-local variables.
template <typename Function>
struct EntryPoint;

template <typename... Args>
struct EntryPoint<int32_t(Args...)> {
  int32_t operator()(Args... args) const {
    const shim::CallerLocals::Scope scope(*locals);
    return function(args...);
  }
  bool operator==(std::nullptr_t) const { return function == nullptr; }

  int32_t (*function)(Args...) = nullptr;
  const shim::CallerLocals* locals = nullptr;
};

// Each returns 0 on success. On failure it prints the reason to std::cerr.
struct EntryPoints {
  using Container = void*;
  using GetName = EntryPoint<int32_t(Container, size_t index, const char**)>;
  // Keyed by `constant_name`. The library reads it with its own copy of libstdc++'s code.
  using ConstantMap = std::unordered_map<std::string, AtenTensorHandle>;

  // Throws if one is missing that every supported PyTorch emits.
  explicit EntryPoints(const shim::PrivateLibrary& library);

  EntryPoint<int32_t(Container*, size_t num_models, const char* device, const char* cubin_folder)>
      create;
  EntryPoint<int32_t(Container)> destroy;
  // Takes the input handles, setting each slot that it takes to null.
  EntryPoint<int32_t(Container, AtenTensorHandle* inputs, size_t num_inputs,
                     AtenTensorHandle* outputs, size_t num_outputs, void* stream,
                     void* proxy_executor)>
      run;
  EntryPoint<int32_t(Container, size_t*)> num_inputs;
  EntryPoint<int32_t(Container, size_t*)> num_outputs;
  GetName input_name;
  EntryPoint<int32_t(Container, const char** in_spec, const char** out_spec)> call_spec;
  EntryPoint<int32_t(Container, size_t*)> num_constants;
  GetName constant_name;
  GetName constant_fqn;
  EntryPoint<int32_t(Container, size_t index, bool*)> constant_is_folded;
  EntryPoint<int32_t(Container, bool use_inactive, void* stream, void* proxy_executor)>
      fold_constants;
  // Null in a model from before weights could be kept in a blob.
  EntryPoint<int32_t(Container, const uint8_t* blob)> load_blob;
  // Makes the model use those tensors themselves. Null if it could only copy them.
  EntryPoint<int32_t(Container, const ConstantMap*, bool use_inactive, bool require_all)>
      set_constants;
};

}  // namespace aoti::runner
