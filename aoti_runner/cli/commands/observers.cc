#include "aoti_runner/cli/commands/observers.h"

#include <array>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "aoti_runner/cli/reports/terminal.h"
#include "base/fail.h"

namespace aoti::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string Percent(double part, double whole) {
  std::array<char, 16> text{};
  std::snprintf(text.data(), text.size(), "%.1f%%", whole > 0 ? 100 * part / whole : 0);
  return text.data();
}

std::string ProfileTable(const Json& report) {
  const auto total = report.at("seconds").get<double>();
  Table rows = {{"share", "time", "calls", "operator", "kernel", "shapes"}};
  for (const Json& row : report.at("rows")) {
    const auto seconds = row.at("seconds").get<double>();
    rows.push_back({Percent(seconds, total), FormatSeconds(seconds), row.at("calls").dump(),
                    row.at("name"), row.at("kernel"), row.at("shapes")});
  }
  rows.push_back({Percent(total, total), FormatSeconds(total), report.at("runs").dump(), "run"});
  if (const Json& dropped = report.at("dropped_events"); dropped != 0) {
    PrintNote(Concat("the profile's file lacks the last ", dropped.dump(),
                     " events; its table has them all"));
  }
  return FormatTable(rows);
}

// The phases of the model's load and of its timed runs, side by side.
std::string TimingTable(const Model& model) {
  const Counters counters = ModelCounters(model);
  const auto text = [](int64_t nanoseconds) {
    return nanoseconds > 0 ? FormatSeconds(static_cast<double>(nanoseconds) * 1e-9) : "-";
  };
  Table rows = {
      {"phase", "load", Concat(counters.timed_runs, counters.timed_runs == 1 ? " run" : " runs")}};
  const auto add = [&](const char* name, int64_t AotiTiming::* field) {
    rows.push_back({name, text(counters.load_time.*field), text(counters.run_time.*field)});
  };
  for (const TimingPhase& phase : kTimingPhases) add(phase.name, phase.nanoseconds);
  add("total", &AotiTiming::total_ns);
  return FormatTable(rows);
}

}  // namespace

Observers::Observers(const ObserverOptions& options) {
  const std::string& filter = options.filter;
  if (options.trace || !options.trace_path.empty()) {
    others_.push_back(Observer::Trace(options.trace_path, filter));
  }
  if (!options.dump_folder.empty()) others_.push_back(Observer::Dump(options.dump_folder, filter));
  if (options.check_nan) others_.push_back(Observer::NanCheck(filter));
  if (!options.record_path.empty()) recorder_ = Observer::Recorder(options.record_path, filter);
  if (!options.profile_path.empty()) profile_ = Observer::Profile(options.profile_path);

  ObserveOptions observe;
  for (const Observer& observer : others_) observe.observers.push_back(observer.get());
  if (recorder_) observe.observers.push_back(recorder_->get());
  if (profile_) observe.observers.push_back(profile_->get());
  if (options.timing) observe.timing = true;
  if (options.timing || !observe.observers.empty()) observe_ = observe;
}

std::string Observers::Around(const std::function<void()>& work) const {
  try {
    work();
  } catch (...) {
    const Error failure = CurrentError();
    try {
      Finish();
    } catch (const Error& error) {
      PrintWarning(error.what());
    }
    throw Error(failure);
  }
  return Finish();
}

std::string Observers::Finish() const {
  if (recorder_ && Json::parse(recorder_->Finish()).at("calls") == 0) {
    PrintWarning("no call was recorded: only calls of custom ops and other proxy calls are");
  }
  return profile_ ? ProfileTable(Json::parse(profile_->Finish())) : "";
}

void PrintTimes(const std::string& profile, const ObserverOptions& options, const Model& model) {
  if (!profile.empty()) Print('\n' + profile);
  if (options.timing) Print('\n' + TimingTable(model));
}

}  // namespace aoti::cli
