#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/post_ops/post_ops.h"

namespace aoti::shim {

// The arguments that name a fused activation. Each string and each scalar may be null.
struct ActivationCode {
  const char* name;
  const double* const* scalars;
  int64_t scalar_count;
  const char* algorithm;
};

// An optional string, as ActivationCode takes it.
inline const char* TextOrNull(const char* const* text) { return text != nullptr ? *text : nullptr; }

// The scalars up to the first null, in `room`. No activation takes more.
inline Span<double> ScalarsOf(const ActivationCode& code, std::array<double, 2>& room) {
  size_t count = 0;
  while (count < room.size() && std::cmp_less(count, code.scalar_count) &&
         code.scalars[count] != nullptr) {
    room[count] = *code.scalars[count];
    ++count;
  }
  return {room.data(), count};
}

inline cpu::Activation Decode(const ActivationCode& code) {
  std::array<double, 2> room{};
  return cpu::ParseActivation(Decode(code.name), ScalarsOf(code, room), Decode(code.algorithm));
}

inline void Describe(ValueList& values, const ActivationCode& code) {
  std::array<double, 2> room{};
  values.Add(Decode(code.name));
  values.Add(ScalarsOf(code, room));
  values.Add(Decode(code.algorithm));
}

}  // namespace aoti::shim
