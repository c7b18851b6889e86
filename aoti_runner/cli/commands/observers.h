// The observers that a command line asks for, and their reports.
#pragma once

#include <aoti/observe.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "aoti_runner/cli/options/options.h"

namespace aoti::cli {

class Observers {
 public:
  // Throws for a path that cannot be written.
  explicit Observers(const ObserverOptions& options);

  // Null if there is nothing to observe.
  const ObserveOptions* options() const { return observe_ ? &*observe_ : nullptr; }

  // Calls `work`, and then completes the files, even if it throws. Returns the profile's table,
  // if there is one.
  std::string Around(const std::function<void()>& work) const;

 private:
  std::string Finish() const;

  std::vector<Observer> others_;
  std::optional<Observer> recorder_;
  std::optional<Observer> profile_;
  std::optional<ObserveOptions> observe_;
};

// Prints the profile's table that Around returned, and the model's phases if `options` ask for
// them.
void PrintTimes(const std::string& profile, const ObserverOptions& options, const Model& model);

}  // namespace aoti::cli
