// For tests: holds every candidate to the same expectations.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>

#include "aoti_shim/tuning/choice.h"

namespace aoti::shim::tuning {

// Calls `test` until each operator call in it has run with each of its candidates. Returns their
// names.
inline std::set<std::string> ForEachCandidate(FunctionRef<void()> test) {
  struct Nth final : Chooser {
    void Dispatch(const Site& site, FunctionRef<void(size_t)> run) override {
      most = std::max(most, site.candidates.size());
      const size_t index = n % site.candidates.size();
      names.emplace(site.candidates[index]->name);
      run(index);
    }

    size_t n = 0;
    size_t most = 1;
    std::set<std::string> names;
  } chooser;
  const Chooser::Scope scope(&chooser);
  for (; chooser.n < chooser.most; ++chooser.n) {
    SCOPED_TRACE("candidate " + std::to_string(chooser.n));
    test();
  }
  return chooser.names;
}

}  // namespace aoti::shim::tuning
