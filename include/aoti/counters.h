/// @file
/// Counters and times of loads and runs: C++ over <aoti/c/counters.h>, which gives
/// the contracts. Failures throw aoti::Error.
#pragma once

#include <aoti/c/counters.h>
#include <aoti/model.h>

#include <array>
#include <cstdint>
#include <string>

namespace aoti {

/// A phase of AotiTiming, under the name that reports give it.
struct TimingPhase {
  const char* name;
  int64_t AotiTiming::* nanoseconds;
};

inline constexpr std::array<TimingPhase, 9> kTimingPhases = {{
    {"read", &AotiTiming::read_ns},
    {"verify", &AotiTiming::verify_ns},
    {"link", &AotiTiming::link_ns},
    {"pack", &AotiTiming::pack_ns},
    {"tune", &AotiTiming::tune_ns},
    {"operators", &AotiTiming::operators_ns},
    {"kernels", &AotiTiming::kernels_ns},
    {"wait", &AotiTiming::wait_ns},
    {"io", &AotiTiming::io_ns},
}};

/// All zero, and ready to be filled in through RunOptions::timing.
struct Timing : AotiTiming {
  Timing() noexcept : AotiTiming{} { struct_size = sizeof(AotiTiming); }
};

/// The counts, with the summed times of the loads and of the timed runs.
struct Counters : AotiCounters {
  Counters() noexcept : AotiCounters{} { struct_size = sizeof(AotiCounters); }

  Timing load_time;
  Timing run_time;
};

namespace detail {

inline Counters ReadCounters(const AotiModel* model) {
  Counters counters;
  ThrowIfError(aoti_counters_read(model, &counters, &counters.load_time, &counters.run_time));
  return counters;
}

}  // namespace detail

/// Those of the whole process, released models included; see aoti_counters_read.
inline Counters ProcessCounters() { return detail::ReadCounters(nullptr); }

/// Those of `model`, which other threads may be running.
inline Counters ModelCounters(const Model& model) {
  model.signature();  // Refuses one that was moved from.
  return detail::ReadCounters(model.get());
}

/// See aoti_counters_json.
inline std::string CountersAsJson() {
  char* text = nullptr;
  ThrowIfError(aoti_counters_json(&text));
  return detail::TakeString(text);
}

/// See aoti_counters_prometheus.
inline std::string CountersAsPrometheus() {
  char* text = nullptr;
  ThrowIfError(aoti_counters_prometheus(&text));
  return detail::TakeString(text);
}

}  // namespace aoti
