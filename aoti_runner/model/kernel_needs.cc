#include "aoti_runner/model/kernel_needs.h"

#include <omp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <string_view>

#include "base/fail.h"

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

void RequireTeamOf(int size) {
  if (size <= 1) return;
  const std::string_view obstacle = ObstacleToTeamOf(size);
  if (obstacle.empty()) return;
  Fail(ErrorCode::kUnsupported, "the model's matrix kernels are only right on a team of ", size,
       " threads, but ", obstacle, "; lift that, or compile the model without max_autotune");
}

}  // namespace

shim::ModelTeamScope KernelTeams::Enter() const {
  RequireTeamOf(static_cast<int>(rules_.strictest().at_least));
  return shim::ModelTeamScope(this);
}

void KernelTeams::Recover() const {
  // Most kernels point this into their stack as they start, and clear it as they end.
  if (void** flag = library_.Find<void*>("inductor_cpu_integer_div_error_flag")) *flag = nullptr;
}

shim::TeamSize KernelTeams::SizeTeam(uintptr_t call_site, unsigned named,
                                     unsigned requested) const {
  // The call may be the kernel's last instruction.
  const formats::TeamRule& rule = rules_.At(call_site - 1 - library_.base());
  // A team of one is how the compiler says that a region's `if` clause is false.
  if (named == 1 || (named != 0 && rule.keeps_named_size)) return {named, named};
  const unsigned threads = rule.at_most_requested ? requested : std::max(requested, rule.at_least);
  return {rule.at_most != 0 ? std::min(threads, rule.at_most) : threads, rule.at_least};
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
