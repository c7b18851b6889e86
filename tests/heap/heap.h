// Stands in for malloc, operator new and their kin in the program that links it, so that a test can
// watch allocations and make them fail. It works under AddressSanitizer. ThreadSanitizer cannot
// start beside it, so there it sees nothing.
#pragma once

#include <cstdint>

namespace aoti::testing {

// Is told of each allocation, on any thread, for as long as it exists. One at a time.
class HeapWatcher {
 public:
  // `caller` is the code that asks. Returns whether it may have the memory. Must not allocate.
  using Callback = bool (*)(void* caller);

  explicit HeapWatcher(Callback callback);
  HeapWatcher(const HeapWatcher&) = delete;
  HeapWatcher& operator=(const HeapWatcher&) = delete;
  ~HeapWatcher();
};

// Allocations less frees, since the program began.
int64_t LiveHeapBlocks();

}  // namespace aoti::testing
