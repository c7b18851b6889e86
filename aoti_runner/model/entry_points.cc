#include "aoti_runner/model/entry_points.h"

#include <string>
#include <string_view>

#include "base/fail.h"

namespace aoti::runner {

EntryPoints::EntryPoints(const shim::PrivateLibrary& library) {
  const auto find = [&]<typename Function>(EntryPoint<Function>& slot, std::string_view suffix) {
    slot = {library.Find<Function>(Concat("AOTInductorModel", suffix)), &library.caller_locals()};
    return slot != nullptr;
  };
  const auto require = [&](auto& slot, std::string_view suffix) {
    if (find(slot, suffix)) return;
    Fail(ErrorCode::kUnsupported, "the library has no AOTInductorModel", suffix,
         "; compile the model with PyTorch 2.6 or newer");
  };
  require(create, "ContainerCreateWithDevice");
  require(destroy, "ContainerDelete");
  // One thread at a time uses an instance, so the container's locks are not needed.
  const bool is_oldest = !find(run, "ContainerRunSingleThreaded");
  if (is_oldest) require(run, "ContainerRun");
  require(num_inputs, "ContainerGetNumInputs");
  require(num_outputs, "ContainerGetNumOutputs");
  require(input_name, "ContainerGetInputName");
  require(call_spec, "ContainerGetCallSpec");
  require(num_constants, "ContainerGetNumConstants");
  require(constant_fqn, "ContainerGetConstantOriginalFQN");
  require(constant_is_folded, "ContainerGetConstantFromFolded");
  require(fold_constants, "ContainerRunConstantFolding");
  find(load_blob, "UpdateConstantsFromBlob");
  // In PyTorch 2.6 a plain update keeps the handles; later it copies the elements.
  find(set_constants,
       is_oldest ? "ContainerUpdateConstantBuffer" : "ContainerUpdateUserManagedConstantBuffer");
  find(constant_name, "ContainerGetConstantName");
}

}  // namespace aoti::runner
