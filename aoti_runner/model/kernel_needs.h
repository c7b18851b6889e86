// What a model's generated kernels need from the process.
#pragma once

#include <cstdint>

#include "aoti_shim/link/model_team.h"
#include "aoti_shim/link/private_library.h"
#include "formats/source/kernel_source.h"

namespace aoti::runner {

// Gives each kernel of a loaded library the requested team, or the nearest that it is right on.
class KernelTeams final : public shim::TeamSizer {
 public:
  // Both arguments must outlive it.
  KernelTeams(const formats::TeamRules& rules, const shim::PrivateLibrary& library)
      : rules_(rules), library_(library) {}

  // Applies to this thread while the result lasts. Throws kUnsupported if OpenMP
  // might refuse a team that some kernel is known to need.
  [[nodiscard]] shim::ModelTeamScope Enter() const;

  // Call it after a failed run, which may have left a kernel half-way.
  void Recover() const;

  shim::TeamSize SizeTeam(uintptr_t call_site, unsigned named, unsigned requested) const override;
  bool Owns(uintptr_t address) const override { return library_.Holds(address); }

 private:
  const formats::TeamRules& rules_;
  const shim::PrivateLibrary& library_;
};

// Asks Linux to let this process use the processor's matrix unit (AMX), if it has one.
void EnableMatrixUnit();

}  // namespace aoti::runner
