// Describes a convolution to cuDNN's graph API. None of this needs a device.
#pragma once

#include <cudnn.h>

#include <cstdint>

#include "aoti_shim/cuda/library/owned.h"
#include "aoti_shim/cuda/problems.h"

namespace aoti::shim::cuda {

// One of the API's objects: it is given attributes, finalized, and then only read.
class Descriptor {
 public:
  explicit Descriptor(cudnnBackendDescriptorType_t type);

  template <typename T>
  Descriptor& Set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                  const T& value) {
    return SetArray(name, type, static_cast<const void*>(&value), 1);
  }
  Descriptor& Set(cudnnBackendAttributeName_t name, const Descriptor& value) {
    return Set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, value.get());
  }
  Descriptor& Set(cudnnBackendAttributeName_t name, Span<int64_t> values) {
    return SetArray(name, CUDNN_TYPE_INT64, values.data(), static_cast<int64_t>(values.size()));
  }
  Descriptor& SetArray(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                       const void* values, int64_t count);
  void Finalize();

  // Returns how many values there are. Descriptors are filled in, so they must exist already.
  int64_t Get(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, void* values,
              int64_t capacity) const;

  cudnnBackendDescriptor_t get() const { return handle_.get(); }

 private:
  Owned<cudnnBackendDescriptor_t, cudnnBackendDestroyDescriptor> handle_;
};

// An operation, and the descriptors that it refers to.
struct ConvolutionOperation {
  // The engines need no more, and each further bit would split the cache of plans.
  static constexpr int64_t kMaxAlignment = 32;

  explicit ConvolutionOperation(const ConvolutionProblem& problem);

  Descriptor input;
  Descriptor weight;
  Descriptor output;
  Descriptor window;
  Descriptor operation;
};

// The addresses for one execution of a ConvolutionOperation.
Descriptor BindConvolution(const ConvolutionProblem& problem, void* workspace);

}  // namespace aoti::shim::cuda
