#include "aoti_runner/cli/bench.h"

#include <chrono>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "aoti_runner/cli/histogram.h"
#include "aoti_runner/cli/inputs.h"
#include "aoti_runner/cli/load.h"
#include "aoti_runner/cli/terminal.h"
#include "aoti_runner/io/dense.h"
#include "aoti_runner/io/elements.h"
#include "aoti_runner/io/file.h"
#include "schemas/fail.h"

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

// Times are in seconds.
struct Results {
  double load = 0;
  double first_run = 0;
  double p50 = 0;
  double p99 = 0;
  double mean = 0;
  int64_t iterations = 0;
  uint64_t peak_rss_bytes = 0;
};

double Seconds(Clock::duration duration) { return std::chrono::duration<double>(duration).count(); }

// Fills in the latencies. One reading of the clock ends a run and starts the
// next, so each time includes that reading and the release of the outputs.
void TimeRuns(const Model& model, const std::vector<Tensor>& inputs, Length length,
              Results& results) {
  Histogram nanoseconds;
  const Clock::time_point start = Clock::now();
  Clock::time_point previous = start;
  while (nanoseconds.count() < length.runs || previous - start < length.time) {
    model.Run(inputs);
    const Clock::time_point now = Clock::now();
    nanoseconds.Add(static_cast<uint64_t>((now - previous) / 1ns));
    previous = now;
  }
  results.iterations = nanoseconds.count();
  results.p50 = static_cast<double>(nanoseconds.Percentile(50)) * 1e-9;
  results.p99 = static_cast<double>(nanoseconds.Percentile(99)) * 1e-9;
  results.mean = Seconds(previous - start) / static_cast<double>(results.iterations);
}

void WarmUp(const Model& model, const std::vector<Tensor>& inputs, Length length) {
  const Clock::time_point end = Clock::now() + length.time;
  for (int64_t run = 0; run < length.runs || Clock::now() < end; ++run) model.Run(inputs);
}

// getrusage would also count the program that this process was before its exec.
uint64_t PeakResidentBytes() {
  constexpr std::string_view kField = "VmHWM:";
  const std::string status = io::ReadFile("/proc/self/status");
  const size_t at = status.find(kField);
  if (at == std::string::npos) Fail(ErrorCode::kSystem, "/proc/self/status has no VmHWM");
  return std::stoull(status.substr(at + kField.size())) * 1024;
}

std::string AsJson(const Results& results) {
  const std::vector<std::string> members = {
      "\"load_ms\": " + io::FormatNumber(results.load * 1e3),
      "\"first_run_ms\": " + io::FormatNumber(results.first_run * 1e3),
      "\"p50_us\": " + io::FormatNumber(results.p50 * 1e6),
      "\"p99_us\": " + io::FormatNumber(results.p99 * 1e6),
      "\"mean_us\": " + io::FormatNumber(results.mean * 1e6),
      Concat("\"iterations\": ", results.iterations),
      "\"runs_per_second\": " + io::FormatNumber(1 / results.mean),
      Concat("\"peak_rss_bytes\": ", results.peak_rss_bytes),
  };
  return Concat("{\n  ", Join(members, ",\n  "), "\n}\n");
}

std::string AsText(const Results& results, const std::vector<Tensor>& inputs) {
  std::vector<std::string> types;
  types.reserve(inputs.size());
  for (const Tensor& input : inputs) types.push_back(io::TypeName(input));
  const double rate = 1 / results.mean;
  return FormatTable({
      {"inputs", types.empty() ? "none" : Join(types)},
      {"load", FormatSeconds(results.load)},
      {"first run", FormatSeconds(results.first_run)},
      {"p50", FormatSeconds(results.p50)},
      {"p99", FormatSeconds(results.p99)},
      {"mean", Concat(FormatSeconds(results.mean), " over ", results.iterations, " runs")},
      {"throughput",
       (rate < 100 ? io::FormatNumber(rate, 3) : Concat(std::llround(rate))) + " runs/s"},
      {"peak memory", FormatBytes(results.peak_rss_bytes)},
  });
}

}  // namespace

ExitCode Execute(const BenchCommand& command) {
  Results results;
  const Clock::time_point before_load = Clock::now();
  const Model model = LoadModel(command.model);
  results.load = Seconds(Clock::now() - before_load);

  InputOptions input_options = command.inputs;
  if (input_options.files.empty()) input_options.random = true;
  const std::vector<Tensor> inputs = GatherInputs(model.signature(), input_options);

  const Clock::time_point before_run = Clock::now();
  model.Run(inputs);
  results.first_run = Seconds(Clock::now() - before_run);

  WarmUp(model, inputs, command.warmup ? Length{*command.warmup} : kDefaultWarmup);
  TimeRuns(model, inputs, command.iterations ? Length{*command.iterations} : kDefaultMeasurement,
           results);
  results.peak_rss_bytes = PeakResidentBytes();
  Print(command.json ? AsJson(results) : AsText(results, inputs));
  return ExitCode::kSuccess;
}

}  // namespace aoti::cli
