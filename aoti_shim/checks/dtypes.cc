#include "aoti_shim/checks/dtypes.h"

#include <vector>

namespace aoti::shim::cpu {

void CheckDType(DType dtype, DTypeSet accepted) {
  if (accepted.contains(dtype)) return;
  std::vector<DType> choices;
  for (const DTypeInfo& info : kDTypes) {
    if (accepted.contains(info.dtype)) choices.push_back(info.dtype);
  }
  Fail(ErrorCode::kUnsupported, "dtype ", dtype, " is not supported; use one of ", Join(choices));
}

}  // namespace aoti::shim::cpu
