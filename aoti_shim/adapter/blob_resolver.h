#pragma once

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/opaque/opaque_layout.h"

namespace aoti::shim {

// A model declares each of its weights by wrapping memory of its own with
// aoti_torch_create_tensor_from_blob_v2. While a resolver exists, it decides
// what such a call on its thread returns.
class BlobResolver {
 public:
  BlobResolver() noexcept;
  BlobResolver(const BlobResolver&) = delete;
  BlobResolver& operator=(const BlobResolver&) = delete;
  virtual ~BlobResolver();

  // This thread's innermost resolver, or null.
  static BlobResolver* Current() noexcept;

  // Returns the tensor to use in place of `borrowed`.
  virtual Tensor Resolve(const Tensor& borrowed) = 0;
  // The same for the blocked elements at `data`. The result is a dense constant.
  virtual Tensor ResolveOpaque(const void* data, const opaque::OpaqueLayout& layout) = 0;

 private:
  BlobResolver* previous_;
};

}  // namespace aoti::shim
