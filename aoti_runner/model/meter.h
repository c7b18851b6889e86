// The counters of each model and of the process; <aoti/c/counters.h> gives their meaning.
#pragma once

#include <aoti/c/counters.h>

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "aoti_runner/model/instance_pool.h"
#include "base/ledger.h"

namespace aoti::runner {

// A field of AotiCounters, as reports give it.
struct CounterField {
  const char* name;
  uint64_t AotiCounters::* value;
  bool is_gauge;
  const char* help;
};

inline constexpr auto kCounterFields = std::to_array<CounterField>({
    {"loads", &AotiCounters::loads, false, "Loads that have ended"},
    {"failed_loads", &AotiCounters::failed_loads, false, "Loads that failed"},
    {"loads_in_flight", &AotiCounters::loads_in_flight, true, "Loads begun and not ended"},
    {"models", &AotiCounters::models, true, "Models loaded and not released"},
    {"runs", &AotiCounters::runs, false, "Runs that have ended"},
    {"failed_runs", &AotiCounters::failed_runs, false, "Runs that failed"},
    {"runs_in_flight", &AotiCounters::runs_in_flight, true, "Runs begun and not ended"},
    {"runs_waiting", &AotiCounters::runs_waiting, true, "Runs that wait for an instance"},
    {"timed_runs", &AotiCounters::timed_runs, false, "Runs whose time was counted"},
});

struct Reading {
  Reading& operator+=(const Reading& other);

  AotiCounters counters{};
  timing::Times load_time;
  timing::Times run_time;
};

struct ProcessReading {
  Reading process;
  std::map<std::string, Reading> models;  // By label, made printable.
};

ProcessReading ReadProcess();

// One model's counters, which are part of the process's for as long as it exists and after.
class Meter {
 public:
  Meter(std::string label, const InstancePool& instances);
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  ~Meter();

  const std::string& label() const { return label_; }

  void SetLoadTime(const timing::Times& times);
  void AddTimedRun(const timing::Ledger& ledger);
  Reading Read() const;

 private:
  friend ProcessReading ReadProcess();

  // What it adds to the process's counters, which count loads for themselves.
  Reading ReadShare() const;
  // What it adds to its label's. Needs the process's lock.
  Reading ReadSeries() const;

  std::string label_;
  const InstancePool& instances_;
  Reading inherited_;  // From released models with this label. Under the process's lock.

  mutable std::mutex mutex_;
  uint64_t timed_runs_ = 0;
  timing::Times load_time_;
  timing::Times run_time_;
  timing::Times outermost_run_time_;
};

// Times one load, and counts it: as failed, unless it is told otherwise.
class CountedLoad {
 public:
  explicit CountedLoad(timing::Clock clock);
  CountedLoad(const CountedLoad&) = delete;
  CountedLoad& operator=(const CountedLoad&) = delete;
  ~CountedLoad();

  // For each model that it loaded.
  void Succeed(Meter& meter);

 private:
  timing::Ledger ledger_;
  bool failed_ = true;
};

}  // namespace aoti::runner
