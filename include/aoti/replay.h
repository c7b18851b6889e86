/// @file
/// Runs recorded op calls again: C++ over <aoti/c/replay.h>, which gives the
/// contracts. Failures throw aoti::Error.
#pragma once

#include <aoti/c/replay.h>
#include <aoti/model.h>

#include <cstdint>
#include <optional>
#include <string>

namespace aoti {

/// See AotiReplayOptions.
struct ReplayOptions {
  const AotiOps* ops = nullptr;  ///< From aoti::Ops::get().
  std::string filter;
  std::optional<double> rtol;
  std::optional<double> atol;
  int32_t num_threads = 0;
  bool partial = false;
  ObserveOptions observe;
};

/// Returns the report, as JSON; see aoti_replay.
inline std::string Replay(const std::string& path, const ReplayOptions& options = {}) {
  const AotiObserveOptions observe = detail::ToC(options.observe);
  AotiReplayOptions c_options{};
  c_options.struct_size = sizeof(c_options);
  c_options.ops = options.ops;
  c_options.filter = options.filter.c_str();
  c_options.rtol = options.rtol ? &*options.rtol : nullptr;
  c_options.atol = options.atol ? &*options.atol : nullptr;
  c_options.num_threads = options.num_threads;
  if (options.partial) c_options.flags |= AOTI_REPLAY_PARTIAL;
  c_options.observe = &observe;
  char* json = nullptr;
  ThrowIfError(aoti_replay(path.c_str(), &c_options, &json));
  return detail::TakeString(json);
}

}  // namespace aoti
