// Times candidates where they run, inside whole runs of a model, so that they meet the caches and
// the threads as they will in use. Times are in seconds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "aoti_shim/tuning/choice.h"
#include "aoti_shim/tuning/contest.h"
#include "aoti_shim/tuning/site_id.h"
#include "base/function_ref.h"

namespace aoti::shim::tuning {

// More would not change a median.
inline constexpr size_t kMostSamples = 200;

struct TunedSite {
  SiteId id;
  std::string label;
  int64_t calls = 0;  // In one run.
  Contest contest;    // Its default has samples.
};

struct TuningResult {
  std::vector<TunedSite> sites;  // In the order of their first calls.
  // One run with the defaults, and with the winners: estimates, as each is a sum of medians.
  double default_seconds = 0;
  double tuned_seconds = 0;
};

double SteadySeconds();

// `run_model` runs the model once, on this thread, under the Chooser that it is given.
//
// A round gives each site its next candidate and runs the model twice. The first run packs weights
// and fills the caches, and the second is a sample. Rounds go on for `budget` seconds, within
// kFewestSamples and kMostSamples for each candidate.
//
// A candidate that throws is disqualified. Any other error of a run, the default's included, is
// passed on.
TuningResult Tune(FunctionRef<void(Chooser&)> run_model, double budget,
                  double (*now)() = SteadySeconds);

}  // namespace aoti::shim::tuning
