// Integer expressions over a model's symbolic sizes, such as 2*s0 + 1.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace aoti::formats {

class SizeExpr {
 public:
  // The most operands and operators in one expression.
  static constexpr size_t kMaxSteps = 128;

  // scale * symbol + offset, with a scale other than zero.
  struct Linear {
    size_t symbol = 0;
    int64_t scale = 1;
    int64_t offset = 0;
  };

  // Gives the meaning of a name ("s17", "arg0_1_size[2]"), if it has one.
  using Resolver = std::function<std::optional<SizeExpr>(std::string_view name)>;

  static SizeExpr Constant(int64_t value);
  static SizeExpr Symbol(size_t index);
  static SizeExpr From(const Linear& linear);

  // Reads the C++ that PyTorch prints for a size: + - * %, floor division, min,
  // max and casts. Empty for anything else.
  static std::optional<SizeExpr> Parse(std::string_view text, const Resolver& resolve);

  // `symbols` must cover every symbol used. Empty on overflow or division by
  // zero. Does not allocate.
  std::optional<int64_t> Evaluate(std::span<const int64_t> symbols) const;

  // Replaces each symbol. Empty if `replace` is, or the result is too long.
  std::optional<SizeExpr> Substitute(
      const std::function<std::optional<SizeExpr>(size_t symbol)>& replace) const;

  std::optional<int64_t> AsConstant() const;
  std::optional<Linear> AsLinear() const;

  // Where this is (x + b) / a, taken as exact: x as a function of the result.
  std::optional<Linear> Invert() const;

  // In order of appearance, with repeats.
  std::vector<size_t> Symbols() const;

  // "2*s0 + 1", with "//" for floor division.
  std::string ToString() const;

  bool operator==(const SizeExpr&) const = default;

 private:
  class Parser;
  enum class Op : uint8_t { kConstant, kSymbol, kAdd, kSub, kMul, kFloorDiv, kMod, kMin, kMax };
  struct Step {
    Op op;
    int64_t value = 0;  // The constant, or the symbol's index.
    bool operator==(const Step&) const = default;
  };

  explicit SizeExpr(std::vector<Step> steps) : steps_(std::move(steps)) {}
  static std::optional<int64_t> Apply(Op op, int64_t left, int64_t right);

  std::vector<Step> steps_;  // In postfix order.
};

}  // namespace aoti::formats
