// Runs a model's OpenMP regions on teams that suit them, and so that they can fail.
//
// An exception cannot leave an OpenMP region: the compiler ends the process there.
// So the model is given a personality routine that passes over a region's frames.
// A failing thread leaves that way, the others leave at their next barrier, and the
// thread that started the region frees the heap blocks that they held, and throws.
#pragma once

#include <cstdint>
#include <string_view>

namespace aoti::shim {

// The stand-in for a model's import that takes part in this, or null.
void* FindModelTeamHook(std::string_view name);

// The stand-ins for GOMP_parallel and GOMP_barrier.
void RunModelTeam(void (*region)(void*), void* data, unsigned threads, unsigned flags);
void ModelTeamBarrier();

// RunModelTeam, for the stand-in of another runtime's function that returns to `call_site`.
void RunModelTeamFrom(uintptr_t call_site, void (*region)(void*), void* data, unsigned threads,
                      unsigned flags = 0);

struct TeamSize {
  unsigned threads = 1;
  unsigned needed = 0;  // The region fails if OpenMP grants fewer.
};

class TeamSizer {
 public:
  // For the region that is started at `call_site`. `named` is the value of its
  // num_threads clause, or 0; `requested` is the user's thread count.
  virtual TeamSize SizeTeam(uintptr_t call_site, unsigned named, unsigned requested) const = 0;

  // Whether an instruction is the model's. Safe to call in a signal handler.
  virtual bool Owns(uintptr_t address) const = 0;

 protected:
  ~TeamSizer() = default;
};

// Has `sizer` size the teams that this thread starts in a scope.
class ModelTeamScope {
 public:
  explicit ModelTeamScope(const TeamSizer* sizer) noexcept;
  ModelTeamScope(const ModelTeamScope&) = delete;
  ModelTeamScope& operator=(const ModelTeamScope&) = delete;
  ~ModelTeamScope();

 private:
  const TeamSizer* previous_;
};

// Leaves the model's code because of this thread's pending error: by the route
// above inside a region, and otherwise by throwing, which the model's entry
// point catches. The error stays pending on the thread that runs the model.
[[noreturn]] void AbandonModelCode();

// The same from an instruction that was no call, and has been made to look like one that returns
// to `call_site`.
[[noreturn]] void AbandonModelCodeAt(uintptr_t call_site);

// Whether this thread is running a model that owns `address`. Safe to call in a signal handler.
bool IsInRunningModel(uintptr_t address) noexcept;

}  // namespace aoti::shim
