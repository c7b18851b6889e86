#include "aoti_runner/model/state.h"

#include "base/fail.h"

namespace aoti::runner {

void RequireWhole(const State& state) {
  if (!state.is_torn) return;
  Fail(ErrorCode::kInvalidArgument,
       "an earlier run of this session stopped part of the way, so its state may be half written; "
       "reset the session");
}

}  // namespace aoti::runner
