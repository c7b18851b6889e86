#pragma once

#include <cstdint>
#include <memory>

#include "aoti_shim/cuda/interface.h"
#include "aoti_shim/cuda/library/blas.h"
#include "aoti_shim/cuda/library/devices.h"
#include "aoti_shim/cuda/library/dnn.h"

namespace aoti::shim::cuda {

// One device's handles and plans. They take milliseconds to make, so they last as long as the
// process, and go from run to run, whichever thread that is on.
struct Workbench {
  explicit Workbench(int32_t its_device) : device(its_device), blas(its_device) {}

  int32_t device;
  Blas blas;
  Dnn dnn;
  std::unique_ptr<Workbench> next;  // In a list.
};

// The calling thread's run, for a scope. A custom op may start another inside it.
class ActiveRun {
 public:
  explicit ActiveRun(const RunOptions& options);
  ActiveRun(const ActiveRun&) = delete;
  ActiveRun& operator=(const ActiveRun&) = delete;
  ~ActiveRun();

  // The innermost, or null.
  static ActiveRun* Current() noexcept;

  const RunOptions& options() const { return options_; }
  // For the current device. It is this run's alone, from the first call on.
  Workbench& workbench();

 private:
  RunOptions options_;
  KnownStream stream_;
  std::unique_ptr<Workbench> workbenches_;
  ActiveRun* outer_;
};

}  // namespace aoti::shim::cuda
