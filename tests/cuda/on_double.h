// For tests that look inside the double, or make it misbehave.
#pragma once

#include <cuda_runtime_api.h>

#include "tests/cuda/double/gpu.h"
#include "tests/cuda/support.h"

namespace aoti::shim::cuda {

// Starts from an empty cache, and puts the machine back as it was. It never skips.
class DoubleTest : public ::testing::Test {
 protected:
  DoubleTest() { library_.ReleaseCachedMemory(); }
  ~DoubleTest() override { machine() = usual_; }

  Library& library() const { return library_; }
  static fake::Machine& machine() { return fake::TheGpu()->machine; }
  static const fake::Records& records() { return fake::TheGpu()->records; }

  static cudaStream_t NewStream(int32_t device = 0) {
    const DeviceGuard guard(device);
    return fake::TheGpu()->NewStream();
  }

 private:
  Library& library_ = LoadLibrary();
  fake::Machine usual_ = machine();
};

}  // namespace aoti::shim::cuda
