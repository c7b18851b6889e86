// Runs a model's OpenMP regions so that they can fail.
//
// An exception cannot leave an OpenMP region: the compiler ends the process
// there. So a failing thread jumps out of the region, the others leave at their
// next barrier, and the thread that started the region throws. A heap buffer that
// the kernel allocated inside the region is lost on that path.
#pragma once

#include <unwind.h>

namespace aoti::shim {

// Stand-ins for the GOMP_parallel and GOMP_barrier that a model imports.
void RunModelTeam(void (*region)(void*), void* data, unsigned threads, unsigned flags);
void ModelTeamBarrier();

// The stand-in for __gxx_personality_v0. The compiler assumes that GOMP_parallel
// never throws, and would end the process in its caller's frame; this lets the
// exception pass that one frame.
_Unwind_Reason_Code ModelPersonality(int version, _Unwind_Action actions,
                                     _Unwind_Exception_Class exception_class,
                                     _Unwind_Exception* exception, _Unwind_Context* context);

// Caps the teams that this thread starts in a scope; 0 is no cap. Some kernels
// index an array by thread id that was sized for the machine they were compiled on.
class ModelTeamLimit {
 public:
  explicit ModelTeamLimit(unsigned max_threads) noexcept;
  ModelTeamLimit(const ModelTeamLimit&) = delete;
  ModelTeamLimit& operator=(const ModelTeamLimit&) = delete;
  ~ModelTeamLimit();

 private:
  unsigned previous_;
};

// Leaves the model's code because of this thread's pending error: by the route
// above inside a region, and otherwise by throwing, which the model's entry
// point catches. The error stays pending on the thread that runs the model.
[[noreturn]] void AbandonModelCode();

}  // namespace aoti::shim
