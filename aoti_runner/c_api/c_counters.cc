// <aoti/c/counters.h>, over the meters.

#include <aoti/c/counters.h>
#include <aoti/counters.h>

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "aoti_runner/c_api/c_error.h"
#include "aoti_runner/c_api/handles.h"
#include "aoti_runner/model/meter.h"
#include "aoti_runner/observe/observer.h"
#include "base/sized_struct.h"
#include "formats/tensors/elements.h"

namespace aoti::runner {
namespace {

using Json = nlohmann::ordered_json;
using observe::Seconds;

Json ToJson(const timing::Times& times) {
  const AotiTiming timing = observe::ToC(times);
  Json json;
  json["total"] = Seconds(timing.total_ns);
  for (const TimingPhase& phase : kTimingPhases)
    json[phase.name] = Seconds(timing.*phase.nanoseconds);
  return json;
}

Json ToJson(const Reading& reading) {
  Json json;
  for (const CounterField& field : kCounterFields) json[field.name] = reading.counters.*field.value;
  json["load_seconds"] = ToJson(reading.load_time);
  json["run_seconds"] = ToJson(reading.run_time);
  return json;
}

std::string AsJson(const ProcessReading& reading) {
  Json json;
  json["process"] = ToJson(reading.process);
  json["models"] = Json::object();
  for (const auto& [label, model] : reading.models) json["models"][label] = ToJson(model);
  return json.dump(2);
}

// The values that make one series of each metric.
struct Series {
  std::vector<std::string> labels;
  const Reading& reading;
};

// `printable` has no line feed, the third character that the format escapes.
std::string Label(std::string_view name, std::string_view printable) {
  std::string label = Concat(name, "=\"");
  for (const char letter : printable) {
    if (letter == '\\' || letter == '"') label += '\\';
    label += letter;
  }
  return label + '"';
}

std::string Heading(std::string_view metric, std::string_view help, bool is_gauge) {
  return Concat("# HELP ", metric, ' ', help, ".\n# TYPE ", metric,
                is_gauge ? " gauge\n" : " counter\n");
}

std::string Sample(std::string_view metric, const std::vector<std::string>& labels,
                   std::string_view value) {
  return Concat(metric, labels.empty() ? "" : Concat('{', Join(labels, ","), '}'), ' ', value,
                '\n');
}

std::string TimeMetric(const std::string& metric, std::string_view help,
                       timing::Times Reading::* times, const std::vector<Series>& all) {
  std::string text = Heading(metric, help, /*is_gauge=*/false);
  for (const Series& series : all) {
    const AotiTiming timing = observe::ToC(series.reading.*times);
    for (const TimingPhase& phase : kTimingPhases) {
      std::vector<std::string> labels = series.labels;
      labels.push_back(Label("phase", phase.name));
      text += Sample(metric, labels, io::FormatNumber(Seconds(timing.*phase.nanoseconds), 15));
    }
  }
  return text;
}

std::string Metrics(std::string_view prefix, const std::vector<Series>& all) {
  if (all.empty()) return "";
  std::string text;
  for (const CounterField& field : kCounterFields) {
    const std::string metric = Concat(prefix, field.name, field.is_gauge ? "" : "_total");
    text += Heading(metric, field.help, field.is_gauge);
    for (const Series& series : all) {
      text += Sample(metric, series.labels, Concat(series.reading.counters.*field.value));
    }
  }
  return Concat(
      text,
      TimeMetric(Concat(prefix, "load_seconds_total"), "Time in loads", &Reading::load_time, all),
      TimeMetric(Concat(prefix, "run_seconds_total"), "Time in timed runs", &Reading::run_time,
                 all));
}

// The two levels have metrics of their own, so that summing one never counts a run twice.
std::string AsPrometheus(const ProcessReading& reading) {
  std::vector<Series> models;
  models.reserve(reading.models.size());
  for (const auto& [label, model] : reading.models)
    models.push_back({{Label("model", label)}, model});
  return Metrics("aoti_", {{{}, reading.process}}) + Metrics("aoti_model_", models);
}

AotiError* ReportAs(std::string (*format)(const ProcessReading&), char** text) noexcept {
  return CatchErrors("", [&] {
    *Required(text, "text") = nullptr;
    *text = NewCString(format(ReadProcess()));
  });
}

}  // namespace
}  // namespace aoti::runner

AotiError* aoti_counters_read(const AotiModel* model, AotiCounters* counters, AotiTiming* load_time,
                              AotiTiming* run_time) {
  namespace runner = aoti::runner;
  return runner::CatchErrors("", [&] {
    if (counters != nullptr) aoti::CheckStructSize(counters->struct_size, "AotiCounters");
    for (const AotiTiming* timing : {load_time, run_time}) {
      if (timing != nullptr) aoti::CheckStructSize(timing->struct_size, "AotiTiming");
    }
    const runner::Reading reading =
        model != nullptr ? model->model.meter().Read() : runner::ReadProcess().process;
    aoti::WriteSizedStruct(counters, reading.counters);
    aoti::WriteSizedStruct(load_time, aoti::observe::ToC(reading.load_time));
    aoti::WriteSizedStruct(run_time, aoti::observe::ToC(reading.run_time));
  });
}

AotiError* aoti_counters_json(char** text) {
  return aoti::runner::ReportAs(aoti::runner::AsJson, text);
}

AotiError* aoti_counters_prometheus(char** text) {
  return aoti::runner::ReportAs(aoti::runner::AsPrometheus, text);
}
