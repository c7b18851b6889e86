#include "aoti_shim/tuning/tuner.h"

#include <algorithm>
#include <chrono>
#include <deque>
#include <utility>

#include "base/fail.h"
#include "base/ledger.h"

namespace aoti::shim::tuning {
namespace {

class Tuner final : public Chooser {
 public:
  Tuner(FunctionRef<void(Chooser&)> run_model, double (*now)())
      : run_model_(run_model), now_(now) {}

  void Dispatch(const Site& site, FunctionRef<void(size_t)> run) override {
    const timing::Region tuning(timing::Phase::kTune);
    Tally& tally = TallyOf(site);
    Contest& contest = tally.site.contest;
    const size_t index = IndexOrDefault(site, contest.entrants()[contest.turn()].name);
    const double start = now_();
    try {
      run(index);
    } catch (...) {
      // The call may have half written its result, so the run cannot go on with another candidate.
      if (index != 0) {
        contest.Disqualify(CurrentError().what());
        spoiled_ = true;
      }
      throw;
    }
    tally.seconds += now_() - start;
    ++tally.calls;
  }

  // A round in which a candidate throws records nothing.
  void PlayRound() {
    if (!RunOnce()) return;
    for (Tally& tally : tallies_) tally.warm = tally.calls > 0;
    const double start = now_();
    if (!RunOnce()) return;
    double elsewhere = now_() - start;
    for (Tally& tally : tallies_) {
      elsewhere -= tally.seconds;
      if (!tally.warm || tally.calls == 0) continue;  // Control flow passed it by.
      tally.site.calls = tally.calls;
      tally.site.contest.Record(tally.seconds / static_cast<double>(tally.calls));
    }
    elsewhere_.Add(elsewhere);
  }

  // Whether there have been enough rounds to give every candidate this many samples. Counting the
  // samples themselves would never end for a model that keeps making new sites.
  bool HasSampled(size_t samples) const {
    return std::ranges::all_of(tallies_, [&](const Tally& tally) {
      return elsewhere_.size() >= samples * tally.site.contest.entrants().size();
    });
  }

  bool HasOpenContest() const {
    return std::ranges::any_of(tallies_,
                               [](const Tally& tally) { return tally.site.contest.IsOpen(); });
  }

  TuningResult TakeResult() && {
    TuningResult result;
    result.default_seconds = result.tuned_seconds = elsewhere_.Median();
    for (Tally& tally : tallies_) {
      const TunedSite& site = tally.site;
      if (site.calls == 0) continue;
      const auto seconds_with = [&](size_t index) {
        return static_cast<double>(site.calls) * site.contest.entrants()[index].samples.Median();
      };
      result.default_seconds += seconds_with(0);
      result.tuned_seconds += seconds_with(site.contest.Winner());
      result.sites.push_back(std::move(tally.site));
    }
    return result;
  }

 private:
  // A site, and its calls in the present run.
  struct Tally {
    TunedSite site;
    int64_t calls = 0;
    double seconds = 0;
    bool warm = false;  // The round's first run called it.
  };

  Tally& TallyOf(const Site& site) {
    const SiteIdView id(site);
    if (const auto found = by_id_.find(id); found != by_id_.end()) return *found->second;
    tallies_.push_back({.site = {id.Copy(), site.label(), 0, Contest(site.candidates)}});
    by_id_.emplace(id.Copy(), &tallies_.back());
    return tallies_.back();
  }

  // False if a candidate was disqualified.
  bool RunOnce() {
    for (Tally& tally : tallies_) {
      tally.calls = 0;
      tally.seconds = 0;
    }
    spoiled_ = false;
    try {
      run_model_(*this);
    } catch (...) {
      if (!spoiled_) throw;
    }
    return !spoiled_;
  }

  FunctionRef<void(Chooser&)> run_model_;
  double (*now_)();
  std::deque<Tally> tallies_;
  SiteMap<Tally*> by_id_;
  Samples elsewhere_;  // For each round, the time outside the sites.
  bool spoiled_ = false;
};

}  // namespace

double SteadySeconds() {
  using Clock = std::chrono::steady_clock;
  // From a recent origin, a double keeps every nanosecond.
  static const Clock::time_point origin = Clock::now();
  return std::chrono::duration<double>(Clock::now() - origin).count();
}

TuningResult Tune(FunctionRef<void(Chooser&)> run_model, double budget, double (*now)()) {
  const double deadline = now() + budget;
  Tuner tuner(run_model, now);
  do {
    tuner.PlayRound();
  } while (!tuner.HasSampled(kFewestSamples) ||
           (tuner.HasOpenContest() && !tuner.HasSampled(kMostSamples) && now() < deadline));
  return std::move(tuner).TakeResult();
}

}  // namespace aoti::shim::tuning
