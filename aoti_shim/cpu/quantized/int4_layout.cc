#include "aoti_shim/cpu/quantized/int4_layout.h"

#include <cstdlib>
#include <utility>

namespace aoti::shim::cpu {
namespace {

thread_local const std::optional<Int4Layout>* model_layout = nullptr;

Int4Layout LayoutOfCpu() {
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

std::optional<Int4Layout> Int4LayoutFor(std::string_view capability) {
  if (capability == "avx512") return kAvx512Int4Layout;
  if (capability == "avx2") return kAvx2Int4Layout;
  if (capability == "default") return kPlainInt4Layout;
  return std::nullopt;
}

std::optional<Int4Layout> NamedInt4Layout() {
  const char* const variable = std::getenv("ATEN_CPU_CAPABILITY");
  return Int4LayoutFor(variable != nullptr ? variable : "");
}

Int4Layout HostInt4Layout() {
  static const Int4Layout kLayout = NamedInt4Layout().value_or(LayoutOfCpu());
  return kLayout;
}

Int4LayoutScope::Int4LayoutScope(const std::optional<Int4Layout>& layout)
    : outer_(std::exchange(model_layout, &layout)) {}

Int4LayoutScope::~Int4LayoutScope() { model_layout = outer_; }

std::optional<Int4Layout> Int4LayoutScope::Current() {
  return model_layout != nullptr ? *model_layout : HostInt4Layout();
}

}  // namespace aoti::shim::cpu
