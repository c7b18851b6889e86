// Memory for the buffers that models write to.
//
// A cache starts as zeros and fills slowly. So a large buffer on the host takes a page only once
// that holds something else.
#pragma once

#include <cstddef>

#include "aoti_shim/core/storage.h"

namespace aoti::runner {

// A writable copy on `device`, which is ready on any stream. Whatever wrote `source` has ended.
shim::Storage CopyState(const shim::Storage& source, Device device);

// What a buffer holds when a session starts. Immutable.
class InitialState {
 public:
  explicit InitialState(const shim::Storage& source);

  shim::Storage NewCopy(Device device) const;

 private:
  size_t size_;
  shim::Storage bytes_;  // Empty if all are zero.
};

}  // namespace aoti::runner
