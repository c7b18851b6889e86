// How an operator picks among its implementations.
//
// By default it runs what its heuristic prefers. A Chooser on the calling thread sees each such
// call and may pick another: that is how a tuning file applies, and how candidates are timed.
#pragma once

#include <aoti/span.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/function_ref.h"

namespace aoti::shim::tuning {

// One implementation of an operator.
struct Candidate {
  // Unique within the operator. Tuning files store it, so its meaning never changes.
  std::string_view name;
  // The algorithm, tile sizes, instruction set and packing, on this processor.
  std::string (*describe)();
};

// One call of an operator that has candidates.
struct Site {
  std::string_view op;
  // Everything but the thread count that the ranking depends on. Calls of one operator with equal
  // keys have equal candidates.
  Span<int64_t> key;
  // The key in words: "[128, 384] x [384, 1536]".
  FunctionRef<std::string()> label;
  // Those that can solve this call, at least one. The first is the heuristic's pick.
  Span<const Candidate*> candidates;
};

class Chooser {
 public:
  // Makes `chooser`, which may be null, this thread's for a scope.
  class Scope {
   public:
    explicit Scope(Chooser* chooser) noexcept;
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Chooser* previous_;
  };

  // Null where the heuristics decide. An operator need not build a Site then.
  static Chooser* Current() noexcept;

  // Calls `run` exactly once, with an index into `site.candidates`.
  virtual void Dispatch(const Site& site, FunctionRef<void(size_t)> run) = 0;

 protected:
  ~Chooser() = default;
};

// Calls `run` with the index of the candidate to use. Choices that it makes in turn are left to
// their heuristics.
void RunChosen(const Site& site, FunctionRef<void(size_t)> run);

}  // namespace aoti::shim::tuning
