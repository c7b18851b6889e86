#pragma once

#include <cstdint>
#include <unordered_map>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim {

// Deletes the tensor handles that a model loses while it sets itself up. It loses some when memory
// runs out, and always those that it makes for weights that it is lent.
class HandleTracker {
 public:
  // Has `tracker` see each handle that this thread makes or deletes in a scope. The model must
  // delete a tracked handle in such a scope, if at all.
  class Scope {
   public:
    explicit Scope(HandleTracker& tracker) noexcept;
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    HandleTracker* previous_;
  };

  // Which of the handles that are made in its scope it tracks.
  enum class Sees : uint8_t { kAll, kThoseAdded };

  explicit HandleTracker(Sees sees = Sees::kAll) : sees_(sees) {}
  HandleTracker(const HandleTracker&) = delete;
  HandleTracker& operator=(const HandleTracker&) = delete;
  ~HandleTracker();

  // Null outside any scope.
  static HandleTracker* Current() noexcept { return current_; }

  void NoteNew(Tensor* handle) {
    if (sees_ == Sees::kAll) Add(handle);
  }
  void Add(Tensor* handle);
  void Remove(Tensor* handle) noexcept;

  // How many have been added so far.
  uint64_t count() const { return count_; }
  // Leaves to their owners all but the first `count`.
  void ForgetAllAfter(uint64_t count) noexcept;

 private:
  // Read for each handle of each run.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local HandleTracker* current_ =
      nullptr;

  std::unordered_map<Tensor*, uint64_t> serial_numbers_;
  uint64_t count_ = 0;
  Sees sees_;
};

}  // namespace aoti::shim
