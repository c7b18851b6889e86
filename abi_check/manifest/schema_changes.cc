#include "abi_check/manifest/schema_changes.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <iomanip>
#include <sstream>
#include <vector>

#include "base/fail.h"

namespace aoti::check {
namespace {

using schemas::BaseType;
using schemas::Literal;
using schemas::OpParameter;
using schemas::OpType;

struct LiteralText {
  std::string operator()(std::monostate /*none*/) const { return "None"; }
  std::string operator()(bool flag) const { return flag ? "True" : "False"; }
  std::string operator()(int64_t number) const { return Concat(number); }
  std::string operator()(double number) const {
    std::array<char, 32> digits{};
    const std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
    return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
  }
  std::string operator()(const std::string& text) const {
    return (std::ostringstream() << std::quoted(text)).str();
  }
  std::string operator()(const std::vector<Literal>& items) const {
    std::vector<std::string> texts;
    texts.reserve(items.size());
    for (const Literal& item : items) texts.push_back(std::visit(*this, item.value));
    return Concat('[', Join(texts), ']');
  }
};

// "=1", or empty.
std::string DefaultText(const OpParameter& parameter) {
  if (!parameter.default_value) return "";
  return Concat('=', std::visit(LiteralText(), parameter.default_value->value));
}

bool Widens(const OpType& before, const OpType& after) {
  const bool is_number = before.base == BaseType::kInt || before.base == BaseType::kFloat;
  return (before.base == after.base || (is_number && after.base == BaseType::kScalar)) &&
         before.is_list == after.is_list && before.is_mutable == after.is_mutable &&
         (after.optional || !before.optional) &&
         (after.optional_elements || !before.optional_elements);
}

}  // namespace

std::string FullSchemaText(const schemas::OpSchema& schema) {
  std::vector<std::string> parameters;
  bool keyword_only = false;
  for (const OpParameter& parameter : schema.parameters) {
    if (parameter.keyword_only && !keyword_only) parameters.emplace_back("*");
    keyword_only = parameter.keyword_only;
    parameters.push_back(Concat(parameter.type, parameter.name.empty() ? "" : " ", parameter.name,
                                DefaultText(parameter)));
  }
  const std::string results = Join(schema.results);
  return Concat('(', Join(parameters), ") -> ",
                schema.results.size() == 1 ? results : Concat('(', results, ')'));
}

bool KeepsEveryCall(const schemas::OpSchema& before, const schemas::OpSchema& after) {
  if (before.results != after.results) return false;
  // Without names, arguments go by position and none can be left out.
  if (!after.is_named()) {
    return std::ranges::equal(
        before.parameters, after.parameters, [&](const OpParameter& old, const OpParameter& now) {
          return Widens(old.type, now.type) && !(before.is_named() && old.default_value);
        });
  }
  auto old = before.parameters.begin();
  for (const OpParameter& now : after.parameters) {
    if (old == before.parameters.end() || old->name != now.name) {
      if (!now.default_value) return false;
      continue;
    }
    if (!Widens(old->type, now.type)) return false;
    if (old->default_value && DefaultText(*old) != DefaultText(now)) return false;
    ++old;
  }
  return old == before.parameters.end();
}

}  // namespace aoti::check
