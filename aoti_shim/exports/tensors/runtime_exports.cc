// Run-time checks and modes.

#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/link/model_team.h"

// The modes to go back to.
struct InferenceModeGuardOpaque {
  bool grad_mode;
  bool inference_mode;
};

namespace aoti::shim {
namespace {

// Nothing here records gradients, but a model saves, sets and restores the mode.
// Every run uses it; this model spares the call to __tls_get_addr.
[[gnu::tls_model("initial-exec")]] thread_local bool grad_mode = false;
thread_local bool inference_mode = false;

}  // namespace

AOTI_SHIM_FUNCTION(bool, aoti_torch_grad_mode_is_enabled) { return grad_mode; }

AOTI_SHIM_FUNCTION(void, aoti_torch_grad_mode_set_enabled, bool enabled) { grad_mode = enabled; }

AOTI_SHIM_FUNCTION(bool, torch_is_inference_mode_enabled) { return inference_mode; }

AOTI_SHIM_FUNCTION(AOTITorchError, torch_create_inference_mode_guard, bool enabled,
                   InferenceModeGuardOpaque** out) {
  return Guard("inference_mode_guard", [&] {
    *out = new InferenceModeGuardOpaque{grad_mode, inference_mode};
    grad_mode = !enabled;
    inference_mode = enabled;
  });
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_delete_inference_mode_guard,
                   InferenceModeGuardOpaque* guard) {
  if (guard == nullptr) return kSuccess;
  grad_mode = guard->grad_mode;
  inference_mode = guard->inference_mode;
  delete guard;
  return kSuccess;
}

// The caller cannot see a failure, so this must not return from one.
AOTI_SHIM_FUNCTION(void, aoti_torch_check, bool condition, const char* function,
                   const char* /*file*/, uint32_t /*line*/, const char* message) {
  if (condition) return;
  Guard(Decode(function), [&] { Fail(ErrorCode::kModelFailed, Decode(message)); });
  AbandonModelCode();
}

}  // namespace aoti::shim
