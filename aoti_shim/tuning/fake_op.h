// For tests: an operator whose candidates do as they are told.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "aoti_shim/tuning/choice.h"

namespace aoti::shim::tuning {

// One call, which has the first `count` of the candidates "a", "b" and "c".
inline void CallFakeOp(std::string_view op, Span<int64_t> key, size_t count,
                       FunctionRef<void(size_t)> run) {
  static constexpr Candidate kA = {"a", [] { return std::string("the first"); }};
  static constexpr Candidate kB = {"b", [] { return std::string("the second"); }};
  static constexpr Candidate kC = {"c", [] { return std::string("the third"); }};
  const std::array<const Candidate*, 3> candidates = {&kA, &kB, &kC};
  const auto label = [&] { return "size " + std::to_string(key[0]); };
  RunChosen({op, key, label, Span<const Candidate*>(candidates.data(), count)}, run);
}

}  // namespace aoti::shim::tuning
