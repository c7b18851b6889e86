#pragma once

#include <cstdint>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cuda {

// Where a job reports a bad argument.
class Fault {
 public:
  explicit Fault(Device device)
      : flag_(Tensor::Empty(DType::kInt64, {}, MemoryFormat::kContiguous, device)) {
    Zero(flag_);
  }

  int64_t* get() const { return flag_.data<int64_t>(); }
  // Waits for the job. An assertion on the device would not, but would end all work there for good.
  bool IsSet() const { return Item<int64_t>(flag_) != 0; }

 private:
  Tensor flag_;
};

// A contiguous tensor on the device of `like`.
inline Tensor NewBeside(const Tensor& like, DType dtype, IntSpan sizes) {
  return Tensor::Empty(dtype, sizes, MemoryFormat::kContiguous, like.device());
}

}  // namespace aoti::shim::cuda
