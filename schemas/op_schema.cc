#include "schemas/op_schema.h"

#include <aoti/c/types.h>
#include <aoti/dtype.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/fail.h"
#include "base/source_text.h"

namespace aoti::schemas {
namespace {

// A type's first entry is how it is printed.
using NamedType = std::pair<std::string_view, BaseType>;
constexpr std::array<NamedType, 15> kTypeNames = {{
    {"Tensor", BaseType::kTensor},
    {"int", BaseType::kInt},
    {"SymInt", BaseType::kInt},
    {"DeviceIndex", BaseType::kInt},
    {"float", BaseType::kFloat},
    {"SymFloat", BaseType::kFloat},
    {"bool", BaseType::kBool},
    {"SymBool", BaseType::kBool},
    {"str", BaseType::kString},
    {"Scalar", BaseType::kScalar},
    {"ScalarType", BaseType::kDType},
    {"Layout", BaseType::kLayout},
    {"MemoryFormat", BaseType::kMemoryFormat},
    {"Device", BaseType::kDevice},
    {"Generator", BaseType::kGenerator},
}};

// The words that stand for a number in a default, besides the dtypes' own names.
using NamedConstant = std::pair<std::string_view, int64_t>;
constexpr std::array<NamedConstant, 12> kConstants = {{
    {"float", AOTI_DTYPE_FLOAT32},
    {"double", AOTI_DTYPE_FLOAT64},
    {"half", AOTI_DTYPE_FLOAT16},
    {"long", AOTI_DTYPE_INT64},
    {"int", AOTI_DTYPE_INT32},
    {"short", AOTI_DTYPE_INT16},
    {"strided", AOTI_LAYOUT_STRIDED},
    {"contiguous_format", AOTI_MEMORY_FORMAT_CONTIGUOUS},
    {"preserve_format", AOTI_MEMORY_FORMAT_PRESERVE},
    {"channels_last", AOTI_MEMORY_FORMAT_CHANNELS_LAST},
    {"channels_last_3d", AOTI_MEMORY_FORMAT_CHANNELS_LAST_3D},
    {"Mean", 1},
}};

constexpr int64_t kMaxFixedLength = 64;

template <typename Number>
std::optional<Number> ToNumber(std::string_view word) {
  Number number{};
  const auto [end, error] = std::from_chars(word.begin(), word.end(), number);
  return error == std::errc() && end == word.end() ? std::optional(number) : std::nullopt;
}

std::optional<int64_t> ToInteger(std::string_view word) {
  if (word.starts_with("torch.")) word.remove_prefix(std::string_view("torch.").size());
  const auto* constant = std::ranges::find(kConstants, word, &NamedConstant::first);
  if (constant != kConstants.end()) return constant->second;
  if (const std::optional<DType> dtype = DTypeFromName(word)) return static_cast<int64_t>(*dtype);
  return ToNumber<int64_t>(word);
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  OpSchema Schema() {
    OpSchema schema;
    schema.name = Word(":.");
    Expect("(");
    bool keyword_only = false;
    Sequence(")", [&] {
      if (Accept("*")) {
        keyword_only = true;
      } else {
        AddParameter(schema, keyword_only);
      }
    });
    Expect("->");
    const auto add_result = [&] {
      schema.results.push_back(Type());
      schema.results.back().is_mutable = false;
      Word();
    };
    if (Accept("(")) {
      Sequence(")", add_result);
    } else if (!Accept("None")) {
      add_result();
    }
    SkipSpace();
    if (position_ != text_.size()) Refuse("the end");
    return schema;
  }

 private:
  void AddParameter(OpSchema& schema, bool keyword_only) {
    OpParameter parameter{.type = Type(), .keyword_only = keyword_only};
    parameter.name = Word();
    if (!schema.parameters.empty() && schema.is_named() == parameter.name.empty()) {
      Refuse("a name for every parameter or for none");
    }
    if (schema.is_named() &&
        std::ranges::count(schema.parameters, parameter.name, &OpParameter::name) > 0) {
      Refuse("a name that is not taken");
    }
    if (Accept("=")) parameter.default_value = Default(parameter.type);
    schema.parameters.push_back(std::move(parameter));
  }

  OpType Type() {
    const std::string_view word = Word();
    const auto* named = std::ranges::find(kTypeNames, word, &NamedType::first);
    if (named == kTypeNames.end()) {
      position_ -= word.size();
      Refuse("a type that a compiled model can pass");
    }
    OpType type{named->second};
    fixed_length_ = 0;
    while (true) {
      if (Accept("!")) {
        type.is_mutable = true;
      } else if (Accept("(")) {
        type.is_mutable |= Until(')').find('!') != std::string_view::npos;
      } else if (Accept("?")) {
        type.optional = true;
      } else if (!type.is_list && Accept("[")) {
        fixed_length_ =
            std::clamp<int64_t>(ToNumber<int64_t>(Until(']')).value_or(0), 0, kMaxFixedLength);
        type.is_list = true;
        type.optional_elements = std::exchange(type.optional, false);
      } else {
        return type;
      }
    }
  }

  Literal Default(const OpType& type) {
    if (type.optional && Accept("None")) return {};
    if (!type.is_list) return Element(type.base);
    std::vector<Literal> items;
    if (Accept("[")) {
      Sequence("]", [&] { items.push_back(Element(type.base)); });
    } else if (fixed_length_ > 0) {
      items.assign(fixed_length_, Element(type.base));
    } else {
      Refuse("a list");
    }
    return {std::move(items)};
  }

  Literal Element(BaseType base) {
    if (base == BaseType::kString || base == BaseType::kDevice) return {Quoted()};
    const std::string_view word = Word("+-.");
    const bool is_bool = word == "True" || word == "False";
    if (base == BaseType::kBool && is_bool) return {word == "True"};
    if (base == BaseType::kScalar && is_bool) return {int64_t{word == "True" ? 1 : 0}};
    if (base != BaseType::kBool && base != BaseType::kTensor && base != BaseType::kGenerator) {
      const std::optional<int64_t> integer = ToInteger(word);
      const std::optional<double> real = ToNumber<double>(word);
      if (integer && base != BaseType::kFloat) return {*integer};
      if (real && (base == BaseType::kFloat || base == BaseType::kScalar)) return {*real};
    }
    position_ -= word.size();
    Refuse("a default of the parameter's type");
  }

  std::string Quoted() {
    if (!Accept("\"") && !Accept("'")) Refuse("a quoted string");
    const char quote = text_[position_ - 1];
    std::string value;
    for (; position_ < text_.size() && text_[position_] != quote; ++position_) {
      char letter = text_[position_];
      if (letter == '\\' && position_ + 1 < text_.size()) {
        constexpr std::string_view kEscapes = "abfnrtv";
        letter = text_[++position_];
        if (const size_t i = kEscapes.find(letter); i != std::string_view::npos)
          letter = "\a\b\f\n\r\t\v"[i];
      }
      value += letter;
    }
    Until(quote);
    return value;
  }

  // Comma-separated items, through `closer`.
  template <typename ReadItem>
  void Sequence(std::string_view closer, const ReadItem& read_item) {
    if (Accept(closer)) return;
    do {
      read_item();
    } while (Accept(","));
    Expect(closer);
  }

  // The text before the next `closer`, which is consumed.
  std::string_view Until(char closer) {
    const size_t end = text_.find(closer, position_);
    if (end == std::string_view::npos) Refuse(Concat("a closing ", closer));
    const size_t start = std::exchange(position_, end + 1);
    return text_.substr(start, end - start);
  }

  // Letters, digits, underscores and `extra`; possibly none.
  std::string_view Word(std::string_view extra = "") {
    SkipSpace();
    const size_t start = position_;
    while (position_ < text_.size() && (IsWordChar(text_[position_]) ||
                                        extra.find(text_[position_]) != std::string_view::npos)) {
      ++position_;
    }
    return text_.substr(start, position_ - start);
  }

  void SkipSpace() {
    position_ = std::min(text_.find_first_not_of(" \t\n", position_), text_.size());
  }

  bool Accept(std::string_view token) {
    SkipSpace();
    if (!text_.substr(position_).starts_with(token)) return false;
    position_ += token.size();
    return true;
  }

  void Expect(std::string_view token) {
    if (!Accept(token)) Refuse(Concat('"', token, '"'));
  }

  [[noreturn]] void Refuse(std::string_view expected) const {
    Fail(ErrorCode::kInvalidArgument, "bad schema \"", text_, "\": expected ", expected,
         " at position ", position_);
  }

  std::string_view text_;
  size_t position_ = 0;
  int64_t fixed_length_ = 0;  // Of the last type: the 2 of "int[2]".
};

}  // namespace

void Append(std::string& out, const OpType& type) {
  out += std::ranges::find(kTypeNames, type.base, &NamedType::second)->first;
  if (type.is_mutable) out += "(a!)";
  if (type.optional_elements) out += '?';
  if (type.is_list) out += "[]";
  if (type.optional) out += '?';
}

void Append(std::string& out, const OpSchema& schema) {
  std::vector<std::string> parameters;
  parameters.reserve(schema.parameters.size());
  for (const OpParameter& parameter : schema.parameters) {
    parameters.push_back(Concat(parameter.type, parameter.name.empty() ? "" : " ", parameter.name));
  }
  const std::string results = Join(schema.results);
  out += Concat('(', Join(parameters), ") -> ",
                schema.results.size() == 1 ? results : Concat('(', results, ')'));
}

OpSchema ParseOpSchema(std::string_view text) { return Parser(text).Schema(); }

}  // namespace aoti::schemas
