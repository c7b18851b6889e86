#include "aoti_runner/kernel_needs.h"

#include <omp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <string_view>

#include "schemas/fail.h"

namespace aoti::runner {
namespace {

// Why a team of `size` could come out smaller, or nothing.
std::string_view ObstacleToTeamOf(int size) {
  const int limit = omp_get_thread_limit();
  const int level = omp_get_active_level();
  // Enclosing teams use up an unknown part of a limit.
  if (limit < size || (level > 0 && limit != INT_MAX)) return "OMP_THREAD_LIMIT is too low";
  if (omp_get_dynamic() != 0) return "OMP_DYNAMIC is on";
  if (level >= omp_get_max_active_levels()) return "OpenMP allows no further parallel region here";
  return {};
}

}  // namespace

void RequireTeamOf(int size) {
  if (size <= 1) return;
  const std::string_view obstacle = ObstacleToTeamOf(size);
  if (obstacle.empty()) return;
  Fail(ErrorCode::kUnsupported, "the model's matrix kernels are only right on a team of ", size,
       " threads, but ", obstacle, "; lift that, or compile the model without max_autotune");
}

void EnableMatrixUnit() {
#ifdef __x86_64__
  constexpr int kRequestPermission = 0x1023;  // ARCH_REQ_XCOMP_PERM
  constexpr int kTileData = 18;               // XFEATURE_XTILEDATA
  // This fails on a processor without the unit, where a model that needs it is refused anyway.
  syscall(SYS_arch_prctl, kRequestPermission, kTileData);
#endif
}

}  // namespace aoti::runner
