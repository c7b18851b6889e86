#include "aoti_shim/tuning/contest.h"

#include <algorithm>
#include <utility>

namespace aoti::shim::tuning {
namespace {

// The share of the default's time that a winner must save.
constexpr double kMargin = 0.03;

// One whose best of this many samples takes this many times another's median retires.
constexpr size_t kSamplesToRetire = 2;
constexpr double kFarSlower = 2;

}  // namespace

void Samples::Add(double seconds) {
  sorted_.insert(std::ranges::upper_bound(sorted_, seconds), seconds);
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
  // The quartile widens the margin where the times are scattered.
  double to_beat = std::min((1 - kMargin) * incumbent.Median(), incumbent.LowerQuartile());
  size_t winner = 0;
  for (size_t i = 1; i < entrants_.size(); ++i) {
    const Samples& samples = entrants_[i].samples;
    if (samples.size() >= kFewestSamples && samples.Median() < to_beat) {
      to_beat = samples.Median();
      winner = i;
    }
  }
  return winner;
}

}  // namespace aoti::shim::tuning
