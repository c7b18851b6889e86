#include "aoti_runner/model/entry_points.h"

#include <string>
#include <string_view>

#include "base/fail.h"
#include "formats/package/entry_point_names.h"

namespace aoti::runner {

namespace entry = formats::entry;

EntryPoints::EntryPoints(const shim::PrivateLibrary& library) {
  const auto find = [&]<typename Function>(EntryPoint<Function>& slot, std::string_view name) {
    slot = {library.Find<Function>(std::string(name)), &library.caller_locals()};
    return slot != nullptr;
  };
  const auto require = [&](auto& slot, std::string_view name) {
    if (find(slot, name)) return;
    Fail(ErrorCode::kUnsupported, "the library has no ", name,
         "; compile the model with PyTorch 2.6 or newer");
  };
  require(create, entry::kCreate);
  require(destroy, entry::kDestroy);
  // One thread at a time uses an instance, so the container's locks are not needed.
  const bool is_oldest = !find(run, entry::kRunUnlocked);
  if (is_oldest) require(run, entry::kRun);
  require(num_inputs, entry::kNumInputs);
  require(num_outputs, entry::kNumOutputs);
  require(input_name, entry::kInputName);
  require(call_spec, entry::kCallSpec);
  require(num_constants, entry::kNumConstants);
  require(constant_fqn, entry::kConstantFqn);
  require(constant_is_folded, entry::kConstantIsFolded);
  require(fold_constants, entry::kFoldConstants);
  find(load_blob, entry::kLoadBlob);
  // In PyTorch 2.6 a plain update keeps the handles; later it copies the elements.
  find(set_constants, is_oldest ? entry::kCopyConstants : entry::kBorrowConstants);
  find(constant_name, entry::kConstantName);
}

}  // namespace aoti::runner
