#include "aoti_runner/cli/commands/bench.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <exception>
#include <future>
#include <iterator>
#include <latch>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "aoti_runner/cli/commands/beside_exact.h"
#include "aoti_runner/cli/commands/devices.h"
#include "aoti_runner/cli/commands/load.h"
#include "aoti_runner/cli/commands/observers.h"
#include "aoti_runner/cli/commands/process_memory.h"
#include "aoti_runner/cli/inputs/inputs.h"
#include "aoti_runner/cli/reports/histogram.h"
#include "aoti_runner/cli/reports/terminal.h"
#include "base/fail.h"
#include "formats/tensors/dense.h"
#include "formats/tensors/elements.h"

namespace aoti::cli {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// A phase ends once it has had both.
struct Length {
  int64_t runs;
  Clock::duration time = 0s;
};

constexpr Length kDefaultWarmup = {1, 200ms};
constexpr Length kDefaultMeasurement = {5, 1s};

// The timed runs of one caller, or of several.
struct Timings {
  Histogram nanoseconds;
  Clock::duration in_runs = 0s;
  Clock::time_point start;
  Clock::time_point end;

  void Merge(const Timings& other) {
    nanoseconds.Merge(other.nanoseconds);
    in_runs += other.in_runs;
    start = std::min(start, other.start);
    end = std::max(end, other.end);
  }
};

// Times are in seconds.
struct Results {
  double load = 0;
  double first_run = 0;
  double p50 = 0;
  double p99 = 0;
  double mean = 0;
  double runs_per_second = 0;
  int64_t iterations = 0;
  int32_t callers = 0;
  ProcessMemory memory;
  std::optional<BesideExact> beside_exact;
};

double Seconds(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

// A run on a GPU is over when its work is, and not when that is enqueued.
void RunToEnd(const Model& model, const std::vector<Tensor>& inputs,
              const RunOptions& options = {}) {
  model.Run(inputs, options);
  const DLDevice device = model.signature().device;
  if (device.device_type != kDLCPU) Synchronize(device);
}

// One reading of the clock ends a run and starts the next, so each time
// includes that reading and the release of the outputs.
Timings TimeRuns(const Model& model, const std::vector<Tensor>& inputs, const RunOptions& options,
                 Length length) {
  Timings timings;
  timings.start = timings.end = Clock::now();
  while (timings.nanoseconds.count() < length.runs || timings.in_runs < length.time) {
    RunToEnd(model, inputs, options);
    const Clock::time_point now = Clock::now();
    timings.nanoseconds.Add(static_cast<uint64_t>((now - timings.end) / 1ns));
    timings.in_runs = now - timings.start;
    timings.end = now;
  }
  return timings;
}

void WarmUp(const Model& model, const std::vector<Tensor>& inputs, Length length) {
  const Clock::time_point end = Clock::now() + length.time;
  for (int64_t run = 0; run < length.runs || Clock::now() < end; ++run) RunToEnd(model, inputs);
}

std::vector<Tensor> CopyAll(const std::vector<Tensor>& tensors) {
  std::vector<Tensor> copies;
  std::ranges::transform(tensors, std::back_inserter(copies),
                         [](const Tensor& tensor) { return CopyTo(tensor, tensor.device()); });
  return copies;
}

// The callers warm up together, and the timed runs start once all have. This thread is one.
Timings TimeCallers(const Model& model, const std::vector<Tensor>& inputs,
                    const RunOptions& options, const BenchCommand& command) {
  std::latch all_warm(command.callers);
  const auto call = [&](const std::vector<Tensor>& given) {
    std::vector<Tensor> copies;
    const std::vector<Tensor>& own_inputs = &given == &inputs ? inputs : copies;
    try {
      // What another thread allocated may share a cache line with what that thread writes.
      if (&given != &inputs) copies = CopyAll(given);
      WarmUp(model, own_inputs, command.warmup ? Length{*command.warmup} : kDefaultWarmup);
    } catch (...) {
      all_warm.count_down();
      throw;
    }
    all_warm.arrive_and_wait();
    return TimeRuns(model, own_inputs, options,
                    command.iterations ? Length{*command.iterations} : kDefaultMeasurement);
  };

  std::vector<std::future<Timings>> others;
  try {
    while (std::ssize(others) + 1 < command.callers) {
      // A model may write to its inputs.
      others.push_back(std::async(std::launch::async, call, CopyAll(inputs)));
    }
  } catch (const std::exception& error) {
    all_warm.count_down(command.callers - std::ssize(others));
    Fail(ErrorCode::kSystem, "cannot start caller ", others.size() + 2, " of ", command.callers,
         ": ", error.what(), "; lower --callers");
  }
  Timings timings = call(inputs);
  for (std::future<Timings>& other : others) timings.Merge(other.get());
  return timings;
}

void Summarize(const Timings& timings, Results& results) {
  results.iterations = timings.nanoseconds.count();
  results.p50 = static_cast<double>(timings.nanoseconds.Percentile(50)) * 1e-9;
  results.p99 = static_cast<double>(timings.nanoseconds.Percentile(99)) * 1e-9;
  const auto runs = static_cast<double>(results.iterations);
  results.mean = Seconds(timings.in_runs) / runs;
  results.runs_per_second = runs / Seconds(timings.end - timings.start);
}

std::string AsJson(const Results& results) {
  std::vector<std::string> members = {
      "\"load_ms\": " + io::FormatNumber(results.load * 1e3),
      "\"first_run_ms\": " + io::FormatNumber(results.first_run * 1e3),
      "\"p50_us\": " + io::FormatNumber(results.p50 * 1e6),
      "\"p99_us\": " + io::FormatNumber(results.p99 * 1e6),
      "\"mean_us\": " + io::FormatNumber(results.mean * 1e6),
      Concat("\"callers\": ", results.callers),
      Concat("\"iterations\": ", results.iterations),
      "\"runs_per_second\": " + io::FormatNumber(results.runs_per_second),
      Concat("\"peak_rss_bytes\": ", results.memory.peak_resident_bytes),
      Concat("\"memory_bytes\": ", results.memory.held_bytes),
  };
  if (const std::optional<BesideExact>& beside = results.beside_exact) {
    members.push_back("\"exact_p50_us\": " + io::FormatNumber(beside->exact_seconds * 1e6));
    members.push_back("\"speed_up\": " + io::FormatNumber(beside->exact_seconds / beside->seconds));
    members.push_back("\"relative_error\": " + (std::isfinite(beside->worst_error)
                                                    ? io::FormatNumber(beside->worst_error)
                                                    : "null"));
  }
  return Concat("{\n  ", Join(members, ",\n  "), "\n}\n");
}

std::string AsText(const Results& results, const std::vector<Tensor>& inputs) {
  std::vector<std::string> types;
  types.reserve(inputs.size());
  for (const Tensor& input : inputs) types.push_back(io::TypeName(input));
  const double rate = results.runs_per_second;
  const std::string callers =
      results.callers > 1 ? Concat(" from ", results.callers, " callers") : "";
  return FormatTable({
      {"inputs", types.empty() ? "none" : Join(types)},
      {"load", FormatSeconds(results.load)},
      {"first run", FormatSeconds(results.first_run)},
      {"p50", FormatSeconds(results.p50)},
      {"p99", FormatSeconds(results.p99)},
      {"mean", Concat(FormatSeconds(results.mean), " over ", results.iterations, " runs")},
      {"throughput",
       (rate < 100 ? io::FormatNumber(rate, 3) : Concat(std::llround(rate))) + " runs/s" + callers},
      {"peak memory", FormatBytes(results.memory.peak_resident_bytes)},
      {"final memory", FormatBytes(results.memory.held_bytes)},
  });
}

}  // namespace

ExitCode Execute(const BenchCommand& command) {
  Results results;
  const Clock::time_point before_load = Clock::now();
  const Model model = LoadModel(command.model);
  results.load = Seconds(Clock::now() - before_load);

  const std::vector<Tensor> inputs =
      PlaceInputs(model.signature(), GatherOrMakeUpInputs(model.signature(), command.inputs));
  const Observers observers(command.observers);

  const Clock::time_point before_run = Clock::now();
  RunToEnd(model, inputs);
  results.first_run = Seconds(Clock::now() - before_run);

  results.callers = command.callers;
  const std::string profile = observers.Around([&] {
    Summarize(TimeCallers(model, inputs, {.observe = observers.options()}, command), results);
    results.memory = MeasureProcessMemory();
  });
  // This comes last, or the figures for memory would count its two models.
  if (command.compare_exact) results.beside_exact = CompareWithExact(command.model, inputs);
  Print(command.json ? AsJson(results) : AsText(results, inputs));
  if (!command.json && results.beside_exact) Print(results.beside_exact->AsText());
  if (!command.json) PrintTimes(profile, command.observers, model);
  return ExitCode::kSuccess;
}

}  // namespace aoti::cli
