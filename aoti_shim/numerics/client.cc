#include "aoti_shim/numerics/client.h"

#include "aoti_shim/core/kernel_library.h"

namespace aoti::shim::numerics {
const Library& LoadLibrary() {
  static const Library& library = OpenKernelLibrary<const Library>(
      "libaoti_numerics.so", "aoti_numerics_library", kInterfaceVersion);
  return library;
}

}  // namespace aoti::shim::numerics
