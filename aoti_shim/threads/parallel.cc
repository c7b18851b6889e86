#include "aoti_shim/threads/parallel.h"

#include <dlfcn.h>
#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>

#include "aoti_shim/threads/cpu_quota.h"
#include "aoti_shim/threads/interruption.h"
#include "aoti_shim/threads/team_placement.h"

namespace aoti::shim {

int MaxThreads() { return omp_in_parallel() != 0 ? 1 : omp_get_max_threads(); }

int ThreadIndex() { return omp_get_thread_num(); }

void ParallelFor(int64_t begin, int64_t end, int64_t grain,
                 FunctionRef<void(int64_t, int64_t)> body) {
  const int64_t count = end - begin;
  if (count <= 0) return;
  const int64_t max_ranges = count / std::max<int64_t>(grain, 1);
  if (max_ranges < 2 || MaxThreads() == 1) {
    body(begin, end);
    return;
  }

  Interruption::CheckCurrent();
  std::atomic_flag failed;
  std::exception_ptr error;
  TeamPlacement placement;
  // Always the whole team: libgomp ends the threads that a smaller one leaves out.
#pragma omp parallel
  {
    const int64_t ranges = std::min<int64_t>(omp_get_num_threads(), max_ranges);
    const int64_t index = omp_get_thread_num();
    if (index != 0) placement.Join();
    const auto start_of = [&](int64_t i) {
      return begin + count / ranges * i + std::min(i, count % ranges);
    };
    try {
      if (index < ranges) body(start_of(index), start_of(index + 1));
    } catch (...) {
      if (!failed.test_and_set()) error = std::current_exception();
    }
  }
  if (error) std::rethrow_exception(error);
}

namespace {

const auto pause_openmp =
    reinterpret_cast<int (*)(omp_pause_resource_t)>(dlsym(RTLD_DEFAULT, "omp_pause_resource_all"));
bool has_lost_workers = false;

}  // namespace

void EndWorkersBeforeFork() noexcept {
  if (pause_openmp != nullptr) pause_openmp(omp_pause_soft);
}

void NoteForkInChild() noexcept { has_lost_workers = pause_openmp == nullptr; }

ThreadCountScope::ThreadCountScope(int count) {
  static const int quota = std::getenv("OMP_NUM_THREADS") == nullptr ? CpuQuota() : 0;
  if (has_lost_workers) count = 1;
  if (count == 0 && quota == 0) return;
  static const int cpus = omp_get_num_procs();
  const int current = omp_get_max_threads();
  if (count == 0) count = WithinQuota(current, cpus, quota);
  if (current == count) return;
  previous_ = current;
  omp_set_num_threads(count);
}

ThreadCountScope::~ThreadCountScope() {
  if (previous_ != 0) omp_set_num_threads(previous_);
}

}  // namespace aoti::shim
