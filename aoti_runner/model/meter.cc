#include "aoti_runner/model/meter.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "formats/tensors/text.h"

namespace aoti::runner {
namespace {

struct Registry {
  std::mutex mutex;
  std::vector<Meter*> meters;
  Reading settled;  // Every load, and the runs of the models that are gone.
};

// Never destroyed, as a host may release a model while the process exits.
Registry& TheRegistry() {
  static Registry& registry = *new Registry;
  return registry;
}

}  // namespace

Reading& Reading::operator+=(const Reading& other) {
  for (const CounterField& field : kCounterFields) {
    counters.*field.value += other.counters.*field.value;
  }
  load_time += other.load_time;
  run_time += other.run_time;
  return *this;
}

ProcessReading ReadProcess() {
  Registry& registry = TheRegistry();
  const std::scoped_lock lock(registry.mutex);
  ProcessReading reading{registry.settled};
  for (const Meter* meter : registry.meters) {
    reading.process += meter->ReadShare();
    reading.models[io::Printable(meter->label())] += meter->ReadSeries();
  }
  reading.process.counters.models = registry.meters.size();
  return reading;
}

Meter::Meter(std::string label, const InstancePool& instances)
    : label_(std::move(label)), instances_(instances) {
  Registry& registry = TheRegistry();
  const std::scoped_lock lock(registry.mutex);
  registry.meters.push_back(this);
}

Meter::~Meter() {
  Registry& registry = TheRegistry();
  const std::scoped_lock lock(registry.mutex);
  registry.settled += ReadShare();
  std::erase(registry.meters, this);
  // The counters of a label must not fall while it is in use.
  const auto heir = std::ranges::find(registry.meters, label_, &Meter::label_);
  if (heir == registry.meters.end()) return;
  (*heir)->inherited_ += ReadSeries();
  (*heir)->inherited_.counters.models = 0;
}

void Meter::SetLoadTime(const timing::Times& times) {
  const std::scoped_lock lock(mutex_);
  load_time_ = times;
}

void Meter::AddTimedRun(const timing::Ledger& ledger) {
  const std::scoped_lock lock(mutex_);
  ++timed_runs_;
  run_time_ += ledger.times();
  if (!ledger.is_nested()) outermost_run_time_ += ledger.times();
}

Reading Meter::ReadShare() const {
  const InstancePool::Usage usage = instances_.ReadUsage();
  const std::scoped_lock lock(mutex_);
  return {.counters = {.runs = usage.runs.ended,
                       .failed_runs = usage.runs.failed,
                       .runs_in_flight = usage.runs.begun - usage.runs.ended + usage.waiting,
                       .runs_waiting = usage.waiting,
                       .timed_runs = timed_runs_},
          .run_time = outermost_run_time_};
}

Reading Meter::Read() const {
  Reading reading = ReadShare();
  reading.counters.loads = reading.counters.models = 1;
  const std::scoped_lock lock(mutex_);
  reading.load_time = load_time_;
  reading.run_time = run_time_;
  return reading;
}

Reading Meter::ReadSeries() const { return Read() += inherited_; }

CountedLoad::CountedLoad(timing::Clock clock) : ledger_(clock) {
  Registry& registry = TheRegistry();
  const std::scoped_lock lock(registry.mutex);
  ++registry.settled.counters.loads_in_flight;
}

CountedLoad::~CountedLoad() {
  Registry& registry = TheRegistry();
  const std::scoped_lock lock(registry.mutex);
  AotiCounters& counters = registry.settled.counters;
  --counters.loads_in_flight;
  ++counters.loads;
  if (failed_) ++counters.failed_loads;
  if (!ledger_.is_nested()) registry.settled.load_time += ledger_.times();
}

void CountedLoad::Succeed(Meter& meter) {
  meter.SetLoadTime(ledger_.times());
  failed_ = false;
}

}  // namespace aoti::runner
