#include "aoti_shim/tuning/contest.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace aoti::shim::tuning {
namespace {

// The share of the default's time that a winner must save.
constexpr double kMargin = 0.03;

// One whose best of this many samples takes this many times another's median retires.
constexpr size_t kSamplesToRetire = 2;
constexpr double kFarSlower = 2;

// By how many standard deviations a winner must beat the default in more than half their turns.
constexpr double kDeviations = 1.6;

// A sign test. It compares turns that were close in time, so a drift in the machine's speed
// cancels.
bool WinsMostTurns(const Samples& rival, const Samples& incumbent) {
  const size_t turns = std::min(rival.size(), incumbent.size());
  double lead = 0;
  for (size_t turn = 0; turn < turns; ++turn) lead += rival[turn] < incumbent[turn] ? 1 : -1;
  return lead >= kDeviations * std::sqrt(static_cast<double>(turns));
}

}  // namespace

double Samples::Fastest() const { return std::ranges::min(times_); }

double Samples::Median() const {
  std::vector<double> sorted = times_;
  std::ranges::sort(sorted);
  return (sorted[(size() - 1) / 2] + sorted[size() / 2]) / 2;
}

Contest::Contest(Span<const Candidate*> candidates) {
  for (const Candidate* candidate : candidates) {
    Entrant& entrant = entrants_.emplace_back();
    entrant.name = candidate->name;
    entrant.description = candidate->describe();
  }
}

void Contest::Record(double seconds) {
  Entrant& entrant = entrants_[turn_];
  entrant.samples.Add(seconds);
  if (turn_ != 0 && entrant.samples.size() >= kSamplesToRetire) {
    entrant.retired = std::ranges::any_of(entrants_, [&](const Entrant& other) {
      return other.samples.size() > 0 &&
             entrant.samples.Fastest() > kFarSlower * other.samples.Median();
    });
  }
  PassTurn();
}

void Contest::Disqualify(std::string error) {
  Entrant& entrant = entrants_[turn_];
  entrant.samples = {};
  entrant.error = std::move(error);
  entrant.retired = true;
  PassTurn();
}

void Contest::PassTurn() {
  do {
    turn_ = (turn_ + 1) % entrants_.size();
  } while (entrants_[turn_].retired);
}

bool Contest::IsOpen() const { return std::ranges::count(entrants_, false, &Entrant::retired) > 1; }

size_t Contest::Winner() const {
  const Samples& incumbent = entrants_.front().samples;
  if (incumbent.size() < kFewestSamples) return 0;
  double to_beat = (1 - kMargin) * incumbent.Median();
  size_t winner = 0;
  for (size_t i = 1; i < entrants_.size(); ++i) {
    const Samples& rival = entrants_[i].samples;
    if (rival.size() < kFewestSamples) continue;
    const double median = rival.Median();
    // With few samples, one interruption would fail the sign test.
    if (median < to_beat && (median < incumbent.Fastest() || WinsMostTurns(rival, incumbent))) {
      to_beat = median;
      winner = i;
    }
  }
  return winner;
}

}  // namespace aoti::shim::tuning
