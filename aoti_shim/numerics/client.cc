#include "aoti_shim/numerics/client.h"

#include "aoti_shim/core/kernel_library.h"
#include "schemas/fail.h"

namespace aoti::shim::numerics {
namespace {

const Library* OpenLibrary() {
  constexpr const char* kFile = "libaoti_numerics.so";
  const auto entry = reinterpret_cast<decltype(&aoti_numerics_library)>(
      FindKernelSymbol(kFile, "aoti_numerics_library"));
  const Library* library = entry != nullptr ? entry(kInterfaceVersion) : nullptr;
  if (library == nullptr) {
    Fail(ErrorCode::kUnsupported, kFile, " does not offer interface version ", kInterfaceVersion,
         "; install it from the same build as the runtime");
  }
  return library;
}

}  // namespace

const Library& LoadLibrary() {
  static const Library* const library = OpenLibrary();
  return *library;
}

}  // namespace aoti::shim::numerics
