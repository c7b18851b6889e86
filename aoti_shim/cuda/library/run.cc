#include "aoti_shim/cuda/library/run.h"

#include <mutex>
#include <utility>

#include "aoti_shim/cuda/library/allocator.h"

namespace aoti::shim::cuda {
namespace {

using WorkbenchList = std::unique_ptr<Workbench>;

thread_local ActiveRun* current_run = nullptr;

struct IdleWorkbenches {
  std::mutex mutex;
  WorkbenchList list;  // The most recently used first, as it has the plans that are wanted.
};

// Never destroyed: CUDA may have shut down by then.
IdleWorkbenches& Idle() {
  static auto* const idle = new IdleWorkbenches;
  return *idle;
}

// The link to the first for `device`, or else the one that ends the list.
WorkbenchList& Find(WorkbenchList& list, int32_t device) {
  WorkbenchList* link = &list;
  while (*link && (*link)->device != device) link = &(*link)->next;
  return *link;
}

void MoveFirst(WorkbenchList& from, WorkbenchList& to) noexcept {
  WorkbenchList moved = std::move(from);
  from = std::exchange(moved->next, std::move(to));
  to = std::move(moved);
}

}  // namespace

ActiveRun::ActiveRun(const RunOptions& options)
    : options_(options), stream_(CurrentStream()), outer_(std::exchange(current_run, this)) {}

ActiveRun::~ActiveRun() {
  current_run = outer_;
  while (workbenches_) {
    workbenches_->blas.ReleaseWorkspaces();
    const std::scoped_lock lock(Idle().mutex);
    MoveFirst(workbenches_, Idle().list);
  }
  Allocator::Get().Checkpoint(stream_);
}

ActiveRun* ActiveRun::Current() noexcept { return current_run; }

Workbench& ActiveRun::workbench() {
  const int32_t device = CurrentDevice();
  WorkbenchList& own = Find(workbenches_, device);
  if (!own) {
    const std::scoped_lock lock(Idle().mutex);
    if (WorkbenchList& idle = Find(Idle().list, device)) MoveFirst(idle, own);
  }
  if (!own) own = std::make_unique<Workbench>(device);
  return *own;
}

}  // namespace aoti::shim::cuda
