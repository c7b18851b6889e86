// Reads what a model's generated CPU kernels assume about OpenMP.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace aoti::schemas {

// A kernel that was generated for a team of `threads`.
struct TeamAssumption {
  std::string kernel;
  int threads = 0;
  // The kernel indexes an array of `threads` entries by thread id, or divides
  // its work by that count, yet takes the default team: a larger one is unsafe.
  bool at_most = false;
  // The kernel gives each thread id one share of the work: a smaller team
  // leaves some undone.
  bool at_least = false;
};

// `source` is ModelFiles::kernel_source, or else ModelFiles::source. Kernels
// that suit any team are left out.
std::vector<TeamAssumption> FindTeamAssumptions(std::string_view source);

// The largest default team (omp_get_max_threads) that every kernel is safe
// with; empty if any will do.
std::optional<int> MaxTeamSize(std::string_view source);

// The smallest team that OpenMP must be able to grant for every kernel to be
// right; empty if any will do.
std::optional<int> MinTeamSize(std::string_view source);

}  // namespace aoti::schemas
