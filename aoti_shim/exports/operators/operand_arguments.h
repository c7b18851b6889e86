// Decoders, like those of adapter.h, for the arguments of pointwise and statistical operators.
#pragma once

#include <aoti/span.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/checks/arguments.h"

namespace aoti::shim {

// C passes every Scalar as a double, but integer tensors need an integer alpha.
struct Alpha {
  double value;
};
inline cpu::Number Decode(Alpha alpha) {
  const bool whole = std::trunc(alpha.value) == alpha.value && std::abs(alpha.value) < 0x1p63;
  return whole ? cpu::Number(static_cast<int64_t>(alpha.value)) : alpha.value;
}
inline void Describe(ValueList& values, Alpha alpha) { values.Add(alpha.value); }

struct Operands {
  const AtenTensorHandle* data;
  int64_t size;
};
inline std::vector<Tensor> Decode(Operands list) {
  cpu::Require(list.size >= 0, "got a list of length ", list.size);
  std::vector<Tensor> tensors;
  tensors.reserve(list.size);
  for (int64_t i = 0; i < list.size; ++i) tensors.push_back(Unwrap(list.data[i]));
  return tensors;
}

struct OptionalChoice {
  const char* const* text;
};
inline std::optional<std::string_view> Decode(OptionalChoice choice) {
  return choice.text != nullptr ? std::optional(Decode(*choice.text)) : std::nullopt;
}

struct OptionalIntList {
  const int64_t* const* data;
  int64_t size;
};
inline std::optional<IntSpan> Decode(OptionalIntList list) {
  if (list.data == nullptr) return std::nullopt;
  return Decode(IntList{*list.data, list.size});
}

struct OptionalRange {
  const double* const* data;
  int64_t size;
};
inline std::optional<Span<double>> Decode(OptionalRange range) {
  if (range.data == nullptr) return std::nullopt;
  return Span<double>(*range.data, static_cast<size_t>(range.size));
}

// Which of an operator's results are wanted.
template <size_t kCount>
struct FlagList {
  const int32_t* data;
  int64_t size;
};

template <size_t kCount>
std::array<bool, kCount> Decode(FlagList<kCount> list) {
  cpu::Require(list.size == kCount, "expected ", kCount, " flags, got ", list.size);
  std::array<bool, kCount> flags{};
  for (size_t i = 0; i < kCount; ++i) flags[i] = list.data[i] != 0;
  return flags;
}

template <size_t kCount>
void Describe(ValueList& values, FlagList<kCount> list) {
  Dims flags;
  for (const bool flag : Decode(list)) flags.push_back(flag ? 1 : 0);
  values.Add(IntSpan(flags));
}

}  // namespace aoti::shim
