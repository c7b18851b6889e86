// What Triton calls. No exception may reach it.
#include <aoti/c/error.h>

#include <memory>

#include "base/fail.h"
#include "triton_backend/errors.h"
#include "triton_backend/served_model.h"
#include "triton_backend/server_api.h"

namespace aoti::triton {
namespace {

ServedModel* ServedModelOf(api::Model* model) {
  void* state = nullptr;
  Check(api::TRITONBACKEND_ModelState(model, &state));
  return static_cast<ServedModel*>(state);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
extern "C" {

AOTI_API api::Error* TRITONBACKEND_Initialize(api::Backend* /*backend*/) {
  return Catching([] {
           uint32_t major = 0;
           uint32_t minor = 0;
           Check(api::TRITONBACKEND_ApiVersion(&major, &minor));
           if (major != kApiMajor || minor < kApiMinor) {
             Fail(ErrorCode::kUnsupported, "this server's API for back ends is ", major, '.', minor,
                  ", and aoti needs ", kApiMajor, '.', kApiMinor);
           }
         })
      .release();
}

// On a machine with a GPU, Triton would otherwise put a CPU model there.
AOTI_API api::Error* TRITONBACKEND_GetBackendAttribute(api::Backend* /*backend*/,
                                                       api::Attribute* attribute) {
  return api::TRITONBACKEND_BackendAttributeAddPreferredInstanceGroup(
      attribute, api::InstanceKind::kCpu, 1, nullptr, 0);
}

AOTI_API api::Error* TRITONBACKEND_ModelInitialize(api::Model* model) {
  return Catching([&] {
           auto served = std::make_unique<ServedModel>(model);
           Check(api::TRITONBACKEND_ModelSetState(model, served.release()));
         })
      .release();
}

AOTI_API api::Error* TRITONBACKEND_ModelFinalize(api::Model* model) {
  return Catching([&] { delete ServedModelOf(model); }).release();
}

AOTI_API api::Error* TRITONBACKEND_ModelInstanceInitialize(api::Instance* instance) {
  return Catching([&] {
           api::Model* model = nullptr;
           Check(api::TRITONBACKEND_ModelInstanceModel(instance, &model));
           Check(api::TRITONBACKEND_ModelInstanceSetState(
               instance, &ServedModelOf(model)->ExecutorFor(instance)));
         })
      .release();
}

// After an error, the requests are still Triton's.
AOTI_API api::Error* TRITONBACKEND_ModelInstanceExecute(api::Instance* instance,
                                                        api::Request** requests, uint32_t count) {
  void* executor = nullptr;
  api::Error* const error = api::TRITONBACKEND_ModelInstanceState(instance, &executor);
  if (error == nullptr) static_cast<Executor*>(executor)->Execute(instance, {requests, count});
  return error;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

}  // namespace aoti::triton
