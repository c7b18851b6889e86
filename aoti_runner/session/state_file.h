// A session's state as a safetensors file. docs/sessions.md describes the format.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "aoti_runner/weights/weights.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::runner {

struct NamedBuffer {
  std::string name;
  shim::Tensor value;
};

// The checksums of the models that a state belongs to.
struct StateOwner {
  uint32_t code = 0;
  uint32_t weights = 0;  // Of those that are not state.
};

StateOwner OwnerOf(uint32_t code_checksum, const Weights& weights);

// `random` is what the session's generator saved, or empty. After a failure the file is as it was.
void WriteStateFile(const std::string& path, StateOwner owner, std::span<const NamedBuffer> buffers,
                    const std::string& random);

// Fills `buffers`, and returns `random`. Throws if the file is damaged or has another owner.
std::string ReadStateFile(const std::string& path, StateOwner owner,
                          std::span<const NamedBuffer> buffers);

}  // namespace aoti::runner
