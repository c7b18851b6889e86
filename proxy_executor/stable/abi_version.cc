#include "proxy_executor/stable/abi_version.h"

#include <string>

#include "base/fail.h"

namespace aoti::proxy::stable {
namespace {

std::string Spell(uint64_t version) { return Concat(version >> 56, '.', version >> 48 & 0xff); }

}  // namespace

void CheckTargetVersion(uint64_t target) {
  if (target >> 48 <= kAbiVersion >> 48) return;
  Fail(ErrorCode::kUnsupported, "it was built for a newer PyTorch, ", Spell(target),
       ", and this runtime has the stable ABI of ", Spell(kAbiVersion),
       "; upgrade the runtime, or build the library with TORCH_TARGET_VERSION set to ",
       Spell(kAbiVersion));
}

}  // namespace aoti::proxy::stable
