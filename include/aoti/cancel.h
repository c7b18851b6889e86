/// @file
/// Stops runs from another thread: RAII over <aoti/c/cancel.h>.
///
///     aoti::Cancellation cancellation;
///     aoti::RunOptions options;
///     options.cancellation = cancellation.get();
///     model.Run({x}, options);  // Throws once another thread calls cancellation.Cancel().
#pragma once

#include <aoti/c/cancel.h>
#include <aoti/model.h>

#include <memory>

namespace aoti {

/// A request to stop runs. Copies refer to the same one, and any thread may use them.
class Cancellation {
 public:
  Cancellation() {
    AotiCancellation* handle = nullptr;
    ThrowIfError(aoti_cancellation_create(&handle));
    handle_.reset(handle, aoti_cancellation_release);
  }

  /// Stops every run that has it, now or later.
  void Cancel() const noexcept { aoti_cancellation_cancel(get()); }

  /// Whether Cancel has been called.
  bool is_cancelled() const noexcept { return aoti_cancellation_is_cancelled(get()) != 0; }

  /// The C handle, which this object still owns.
  AotiCancellation* get() const noexcept { return handle_.get(); }

 private:
  std::shared_ptr<AotiCancellation> handle_;
};

}  // namespace aoti
