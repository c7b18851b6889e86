#include "aoti_shim/checks/pytorch_backend.h"

namespace aoti::shim::cpu {

bool PyTorchUsesOneDnnFor(DType dtype) {
  const bool converts_both = __builtin_cpu_supports("avxneconvert") != 0;
  if (dtype == DType::kBFloat16) return converts_both || __builtin_cpu_supports("x86-64-v4") != 0;
  if (dtype == DType::kFloat16) return converts_both || __builtin_cpu_supports("avx512fp16") != 0;
  return dtype == DType::kFloat32;
}

}  // namespace aoti::shim::cpu
