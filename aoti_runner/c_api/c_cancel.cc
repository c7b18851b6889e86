// <aoti/c/cancel.h>.

#include <aoti/c/cancel.h>

#include "aoti_runner/c_api/c_error.h"
#include "aoti_runner/options/options.h"

AotiError* aoti_cancellation_create(AotiCancellation** cancellation) {
  return aoti::runner::CatchErrors("", [&] {
    *aoti::runner::Required(cancellation, "cancellation") = nullptr;
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): CatchErrors handles it.
    *cancellation = new AotiCancellation;
  });
}

void aoti_cancellation_cancel(AotiCancellation* cancellation) {
  if (cancellation != nullptr) cancellation->is_cancelled = true;
}

int32_t aoti_cancellation_is_cancelled(const AotiCancellation* cancellation) {
  return cancellation != nullptr && cancellation->is_cancelled ? 1 : 0;
}

void aoti_cancellation_release(AotiCancellation* cancellation) { delete cancellation; }
