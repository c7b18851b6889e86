// The entry point of libaoti_numerics.so.
#include "aoti_shim/numerics/eigen_kernels.h"
#include "aoti_shim/numerics/interface.h"

const aoti::shim::numerics::Library* aoti_numerics_library(int32_t version) {
  namespace numerics = aoti::shim::numerics;
  if (version != numerics::kInterfaceVersion) return nullptr;
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  return has_avx2 ? &numerics::Avx2Library() : &numerics::BaselineLibrary();
}
