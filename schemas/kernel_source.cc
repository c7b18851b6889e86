#include "schemas/kernel_source.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "schemas/source_text.h"

namespace aoti::schemas {
namespace {

constexpr std::string_view kKernelStart = "extern \"C\"";
constexpr std::string_view kParallel = "#pragma omp parallel";

// The thread count at the start of `text`; 0 if it is not a literal.
int LeadingCount(std::string_view text) {
  const int64_t count = TakeInteger(text).value_or(0);
  return static_cast<int>(std::clamp<int64_t>(count, 0, std::numeric_limits<int>::max()));
}

int CountAfter(std::string_view text, std::string_view marker) {
  return SkipPast(text, marker) ? LeadingCount(text) : 0;
}

std::string KernelName(std::string_view kernel) {
  const std::string_view head = Trim(kernel.substr(0, kernel.find('(')));
  return std::string(head.substr(head.find_last_of(" \n") + 1));
}

// `region` runs from just after one parallel pragma to the next.
TeamAssumption ReadRegion(std::string_view region) {
  const bool sets_own_team = Contains(region.substr(0, region.find('\n')), "num_threads(");
  TeamAssumption found;
  if (Contains(region, "_arr[tid] =")) {
    // A reduction. The loop that combines its partial results gives their
    // number; those of absent threads hold the identity.
    found.threads = CountAfter(region, "for (int tid = 0; tid < ");
    found.at_most = !sets_own_team;
  } else if (Contains(region, "const int tid = omp_get_thread_num();")) {
    // A GEMM template in which each thread id stands for one block of the output.
    found.threads = CountAfter(region, "num_threads(");
    found.at_most = !sets_own_team;
    found.at_least = true;
  }
  return found;
}

void ReadKernel(std::string_view kernel, std::vector<TeamAssumption>& assumptions) {
  const auto add = [&](TeamAssumption found) {
    if (found.threads == 0 || (!found.at_most && !found.at_least)) return;
    found.kernel = KernelName(kernel);
    assumptions.push_back(std::move(found));
  };
  // The attention template has scratch space for each thread.
  add({.kernel = {}, .threads = CountAfter(kernel, "int64_t num_thread = "), .at_most = true});
  const int template_threads = CountAfter(kernel, "constexpr int64_t num_threads = ");
  for (std::string_view rest = kernel; SkipPast(rest, kParallel);) {
    TeamAssumption found = ReadRegion(rest.substr(0, Find(rest, kParallel)));
    if (found.at_least && found.threads == 0) found.threads = template_threads;
    add(std::move(found));
  }
}

}  // namespace

std::vector<TeamAssumption> FindTeamAssumptions(std::string_view source) {
  std::vector<TeamAssumption> assumptions;
  while (SkipPast(source, kKernelStart)) {
    ReadKernel(source.substr(0, Find(source, kKernelStart)), assumptions);
  }
  return assumptions;
}

std::optional<int> MaxTeamSize(std::string_view source) {
  std::optional<int> limit;
  for (const TeamAssumption& found : FindTeamAssumptions(source)) {
    if (found.at_most) limit = std::min(limit.value_or(found.threads), found.threads);
  }
  return limit;
}

std::optional<int> MinTeamSize(std::string_view source) {
  std::optional<int> limit;
  for (const TeamAssumption& found : FindTeamAssumptions(source)) {
    if (found.at_least) limit = std::max(limit.value_or(found.threads), found.threads);
  }
  return limit;
}

}  // namespace aoti::schemas
