#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "aoti_shim/tuning/choice.h"
#include "aoti_shim/tuning/site_id.h"

namespace aoti::shim::tuning {

// Runs the candidate that it names for a site. An unknown site or name is left to the heuristic.
// It never changes, so many threads may use it at once, and a look-up allocates nothing.
class ChoiceTable final : public Chooser {
 public:
  explicit ChoiceTable(SiteMap<std::string> names) : names_(std::move(names)) {}

  const SiteMap<std::string>& names() const { return names_; }

  void Dispatch(const Site& site, FunctionRef<void(size_t)> run) override;

 private:
  SiteMap<std::string> names_;
};

}  // namespace aoti::shim::tuning
