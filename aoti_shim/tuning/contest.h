// The candidates of one site take turns, and one wins. Times are in seconds.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "aoti_shim/tuning/choice.h"

namespace aoti::shim::tuning {

// Fewer cannot outvote one that an interruption spoiled.
inline constexpr size_t kFewestSamples = 3;

class Samples {
 public:
  void Add(double seconds) { times_.push_back(seconds); }
  size_t size() const { return times_.size(); }
  double operator[](size_t turn) const { return times_[turn]; }

  // These need a sample.
  double Fastest() const;
  double Median() const;

 private:
  std::vector<double> times_;
};

struct Entrant {
  std::string name;
  std::string description;
  Samples samples;                   // Each of one call.
  std::optional<std::string> error;  // What it threw. It then has no samples.
  bool retired = false;              // It threw, or was far slower, and gets no more turns.
};

class Contest {
 public:
  explicit Contest(Span<const Candidate*> candidates);

  // The first is the default: the heuristic's pick, which never retires.
  const std::vector<Entrant>& entrants() const { return entrants_; }

  // The index of the one whose turn it is.
  size_t turn() const { return turn_; }

  // Each ends the turn. The default cannot be disqualified.
  void Record(double seconds);
  void Disqualify(std::string error);

  // Whether the default still has a rival.
  bool IsOpen() const;

  // The index of the fastest that beats the default by more than noise, or else 0.
  size_t Winner() const;

 private:
  void PassTurn();

  std::vector<Entrant> entrants_;
  size_t turn_ = 0;
};

}  // namespace aoti::shim::tuning
