#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "aoti_shim/cpu/fused/post_ops.h"
#include "aoti_shim/exports/adapter.h"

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

inline cpu::Activation Decode(const ActivationCode& code) {
  std::array<double, 2> scalars{};  // No activation takes more.
  size_t count = 0;
  while (count < scalars.size() && std::cmp_less(count, code.scalar_count) &&
         code.scalars[count] != nullptr) {
    scalars[count] = *code.scalars[count];
    ++count;
  }
  return cpu::ParseActivation(Decode(code.name), {scalars.data(), count}, Decode(code.algorithm));
}

}  // namespace aoti::shim
