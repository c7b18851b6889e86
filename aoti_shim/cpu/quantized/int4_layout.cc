#include "aoti_shim/cpu/quantized/int4_layout.h"

#include <cstdlib>
#include <string_view>

namespace aoti::shim::cpu {
namespace {

Int4Layout ChooseLayout() {
  const char* const variable = std::getenv("ATEN_CPU_CAPABILITY");
  const std::string_view capability = variable != nullptr ? variable : "";
  if (capability == "avx512") return kAvx512Int4Layout;
  if (capability == "avx2") return kAvx2Int4Layout;
  if (capability == "default") return kPlainInt4Layout;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("fma")) {
    return kAvx512Int4Layout;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return kAvx2Int4Layout;
#endif
  return kPlainInt4Layout;
}

}  // namespace

Int4Layout HostInt4Layout() {
  static const Int4Layout kLayout = ChooseLayout();
  return kLayout;
}

}  // namespace aoti::shim::cpu
