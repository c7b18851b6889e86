// The C functions that a model library exports.
#pragma once

#include <cstddef>
#include <cstdint>

#include "aoti_shim/exports/adapter.h"
#include "aoti_shim/link/private_library.h"

namespace aoti::runner {

// Each returns 0 on success. On failure it prints the reason to std::cerr.
struct EntryPoints {
  using Container = void*;

  // Throws if one is missing that every supported PyTorch emits.
  explicit EntryPoints(const shim::PrivateLibrary& library);

  int32_t (*create)(Container*, size_t num_models, const char* device, const char* cubin_folder);
  int32_t (*destroy)(Container);
  // Takes the input handles, setting each slot that it takes to null.
  int32_t (*run)(Container, AtenTensorHandle* inputs, size_t num_inputs, AtenTensorHandle* outputs,
                 size_t num_outputs, void* stream, void* proxy_executor);
  int32_t (*num_inputs)(Container, size_t*);
  int32_t (*num_outputs)(Container, size_t*);
  int32_t (*input_name)(Container, size_t index, const char**);
  int32_t (*call_spec)(Container, const char** in_spec, const char** out_spec);
  int32_t (*num_constants)(Container, size_t*);
  int32_t (*constant_fqn)(Container, size_t index, const char**);
  int32_t (*constant_is_folded)(Container, size_t index, bool*);
  int32_t (*fold_constants)(Container, bool use_inactive, void* stream, void* proxy_executor);
  // Null in a model from before weights could be kept in a blob.
  int32_t (*load_blob)(Container, const uint8_t* blob);
};

}  // namespace aoti::runner
