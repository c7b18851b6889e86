// Run-time checks and modes.

#include <cstdint>

#include "aoti_shim/core/model_team.h"
#include "aoti_shim/exports/adapter.h"

namespace aoti::shim {
namespace {

// Nothing here records gradients, but a model saves, sets and restores the mode.
thread_local bool grad_mode = false;

}  // namespace

AOTI_SHIM_FUNCTION(bool, aoti_torch_grad_mode_is_enabled) { return grad_mode; }

AOTI_SHIM_FUNCTION(void, aoti_torch_grad_mode_set_enabled, bool enabled) { grad_mode = enabled; }

// The caller cannot see a failure, so this must not return from one.
AOTI_SHIM_FUNCTION(void, aoti_torch_check, bool condition, const char* function,
                   const char* /*file*/, uint32_t /*line*/, const char* message) {
  if (condition) return;
  Guard(Decode(function), [&] { Fail(ErrorCode::kModelFailed, Decode(message)); });
  AbandonModelCode();
}

}  // namespace aoti::shim
