#include "formats/bounds/syntax.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/source_text.h"
#include "formats/bounds/tokens.h"

namespace aoti::formats::bounds {
namespace {

using Kind = Syntax::Kind;

// Of the tree, in which each operator of a long sum is one level.
constexpr int kMaxDepth = 600;
// How far the parser looks ahead for the end of template arguments.
constexpr int kMaxTemplateTokens = 96;

constexpr auto kSpecifiers = std::to_array<std::string_view>(
    {"const", "constexpr", "static", "thread_local", "__at_align__", "unsigned", "__restrict__"});
constexpr auto kCastTypes = std::to_array<std::string_view>(
    {"int64_t", "int32_t", "size_t", "long", "int", "float", "double", "bool", "void"});

// 0 for what is not a binary operator.
int Precedence(std::string_view token) {
  if (token.empty() || token.size() > 2 || IsWordChar(token.front())) return 0;
  if (token == "*" || token == "/" || token == "%") return 10;
  if (token == "+" || token == "-") return 9;
  if (token == "<<") return 8;
  if (token == "<" || token == ">" || token == "<=" || token == ">=") return 7;
  if (token == "==" || token == "!=") return 6;
  if (token == "&") return 5;
  if (token == "^") return 4;
  if (token == "|") return 3;
  if (token == "&&") return 2;
  return token == "||" ? 1 : 0;
}

template <typename... Children>
Syntax Node(Kind kind, std::string_view text, Children... children) {
  Syntax node{kind, text, {}};
  node.children.reserve(sizeof...(children));
  (node.children.push_back(std::move(children)), ...);
  return node;
}

// Recursive descent. After a failure every loop ends, and the results mean nothing until a block
// recovers.
class Parser {
 public:
  explicit Parser(std::string_view text) : tokens_(text) {}

  bool failed() const { return failed_; }
  bool at_end() const { return tokens_.at_end(); }

  std::vector<Syntax> Parameters() {
    std::vector<Syntax> parameters;
    Expect("(");
    while (!failed_ && !tokens_.Accept(")")) {
      std::optional<Syntax> parameter = Declarator();
      failed_ |= !parameter;
      if (parameter) parameters.push_back(*std::move(parameter));
      tokens_.Accept(",");
    }
    return parameters;
  }

  Syntax Block() {
    Syntax block = Node(Kind::kBlock, "");
    Expect("{");
    while (!failed_ && !tokens_.Accept("}")) {
      if (tokens_.Accept(";")) continue;
      const char* const start = tokens_.current().data();
      const int outer_braces = std::exchange(open_braces_, 0);
      block.children.push_back(Statement());
      if (failed_ && SkipRestOfStatement()) {
        block.children.back() = Node(Kind::kUnread, {start, tokens_.previous_end()});
      }
      open_braces_ = outer_braces;
    }
    return block;
  }

  Syntax Expression() {
    const Level level(*this);
    Syntax left = Binary(1);
    if (failed_) return {};
    if (tokens_.Accept("?")) {
      Syntax yes = Expression();
      Expect(":");
      return Node(Kind::kChoice, "", std::move(left), std::move(yes), Expression());
    }
    if (!tokens_.current().ends_with('=')) return left;
    const std::string_view assignment = tokens_.Advance();
    return Node(Kind::kBinary, assignment, std::move(left), Expression());
  }

 private:
  // Counts levels of the tree, for a scope.
  class Level {
   public:
    explicit Level(Parser& parser) : parser_(parser), outer_(parser.depth_) { Deepen(); }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { parser_.depth_ = outer_; }

    void Deepen() const { parser_.failed_ |= ++parser_.depth_ > kMaxDepth; }

   private:
    Parser& parser_;
    int outer_;
  };

  void Expect(std::string_view token) { failed_ = failed_ || !tokens_.Accept(token); }

  // Never goes back, so that a failure costs no second pass.
  bool SkipRestOfStatement() {
    for (int depth = open_braces_; !tokens_.at_end();) {
      if (tokens_.current() == "}" && depth == 0) break;
      const std::string_view token = tokens_.Advance();
      depth += static_cast<int>(token == "{") - static_cast<int>(token == "}");
      if (depth == 0 && (token == ";" || token == "}")) break;
    }
    failed_ = tokens_.at_end();
    return !failed_;
  }

  Syntax Statement() {
    const Level level(*this);
    if (failed_) return {};
    if (tokens_.current() == "{") return Block();
    if (tokens_.Accept("for")) return For();
    if (tokens_.Accept("if") || tokens_.Accept("while")) return If();
    const bool leaves = tokens_.Accept("return") || tokens_.Accept("throw");
    Syntax statement = leaves ? Return() : DeclarationOrExpression();
    Expect(";");
    return statement;
  }

  Syntax For() {
    Syntax loop = Node(Kind::kFor, "");
    Expect("(");
    loop.children.push_back(DeclarationOrExpression());
    Expect(";");
    loop.children.push_back(Expression());
    Expect(";");
    loop.children.push_back(Expression());
    Expect(")");
    loop.children.push_back(Statement());
    return loop;
  }

  Syntax If() {
    tokens_.Accept("constexpr");
    Expect("(");
    Syntax branch = Node(Kind::kIf, "", Expression());
    Expect(")");
    branch.children.push_back(Statement());
    if (!failed_ && tokens_.Accept("else")) branch.children.push_back(Statement());
    return branch;
  }

  Syntax Return() {
    if (tokens_.current() == ";") return Node(Kind::kReturn, "");
    return Node(Kind::kReturn, "", Expression());
  }

  Syntax DeclarationOrExpression() {
    const Tokens start = tokens_;
    std::optional<Syntax> declaration = Declarator();
    if (!declaration) {
      tokens_ = start;
      return Expression();
    }
    if (tokens_.Accept("=") || tokens_.current() == "{") {
      declaration->children.push_back(Expression());
    } else if (tokens_.Accept("(")) {
      declaration->children.push_back(Items(Node(Kind::kCall, "", (*declaration)[0]), ")"));
    }
    return *std::move(declaration);
  }

  // "const float* in_ptr0", "float tmp0[256]" or "auto [a, b]", whose name is all in its brackets.
  std::optional<Syntax> Declarator() {
    SkipSpecifiers();
    if (!tokens_.at_word()) return std::nullopt;
    const char* const type_start = tokens_.current().data();
    const std::string_view type = Name();
    while (tokens_.Accept("*") || tokens_.Accept("&") || tokens_.Accept("&&")) SkipSpecifiers();
    const std::string_view whole_type(type_start, tokens_.previous_end());
    const char* const start = tokens_.current().data();
    if (tokens_.at_word()) {
      tokens_.Advance();
    } else if (type == "auto" && tokens_.current() == "[") {
      SkipBrackets("[", "]");
    } else {
      return std::nullopt;
    }
    const std::string_view name(start, tokens_.previous_end());
    if (tokens_.current() == "[") SkipBrackets("[", "]");
    return Node(Kind::kDeclaration, name, Node(Kind::kName, whole_type));
  }

  void SkipSpecifiers() {
    while (true) {
      if (tokens_.Accept("alignas")) {
        SkipBrackets("(", ")");
      } else if (tokens_.current() == "[") {
        SkipBrackets("[", "]");
      } else if (std::ranges::find(kSpecifiers, tokens_.current()) != kSpecifiers.end()) {
        tokens_.Advance();
      } else {
        return;
      }
    }
  }

  // Stops short at the end of a statement.
  void SkipBrackets(std::string_view open, std::string_view close) {
    for (int depth = 0; !tokens_.at_end() && tokens_.current() != ";";) {
      const std::string_view token = tokens_.Advance();
      depth += static_cast<int>(token == open) - static_cast<int>(token == close);
      if (depth <= 0) return;
    }
  }

  std::string_view Name() {
    const char* const start = tokens_.current().data();
    do {
      tokens_.Accept("template");
      if (tokens_.Advance() == "decltype") SkipBrackets("(", ")");
      const bool adjoins = tokens_.current().data() == tokens_.previous_end();
      if (adjoins && tokens_.current() == "<") SkipTemplateArguments();
    } while (tokens_.Accept("::"));
    return {start, tokens_.previous_end()};
  }

  // Does nothing where the "<" turns out to compare.
  void SkipTemplateArguments() {
    Tokens ahead = tokens_;
    for (int depth = 0, count = 0; count < kMaxTemplateTokens && !ahead.at_end(); ++count) {
      const std::string_view token = ahead.Advance();
      depth += static_cast<int>(token == "<") - static_cast<int>(token == ">");
      if (depth == 0) tokens_ = ahead;
      if (depth == 0 || token == ";" || token == "?" || token == "&&" || token == "||") return;
    }
  }

  Syntax Binary(int least_precedence) {
    const Level level(*this);
    Syntax left = Unary();
    for (int precedence = 0;
         !failed_ && (precedence = Precedence(tokens_.current())) >= least_precedence;) {
      level.Deepen();
      std::string_view sign = tokens_.Advance();
      if (sign == ">" && tokens_.Accept(">")) sign = ">>";
      left = Node(Kind::kBinary, sign, std::move(left), Binary(precedence + 1));
    }
    return left;
  }

  Syntax Unary() {
    const Level level(*this);
    if (failed_) return {};
    const std::string_view token = tokens_.current();
    const bool is_sign = token.size() == 1 && token.find_first_of("-+!~&*") == 0;
    if (is_sign || token == "++" || token == "--") {
      tokens_.Advance();
      return Node(Kind::kUnary, token, Unary());
    }
    if (const std::string_view type = CastType(); !type.empty()) {
      return Node(Kind::kCast, type, Unary());
    }
    return Postfix(Primary());
  }

  // Takes "(const float*)" or "(long)".
  std::string_view CastType() {
    if (tokens_.current() != "(") return {};
    const Tokens start = tokens_;
    tokens_.Advance();
    tokens_.Accept("const");
    if (tokens_.at_word()) {
      const char* const type_start = tokens_.current().data();
      const std::string_view name = Name();
      const bool is_type =
          tokens_.Accept("*") || std::ranges::find(kCastTypes, name) != kCastTypes.end();
      const std::string_view type(type_start, tokens_.previous_end());
      if (is_type && tokens_.Accept(")")) return type;
    }
    tokens_ = start;
    return {};
  }

  Syntax Postfix(Syntax operand) {
    for (const Level level(*this); !failed_; level.Deepen()) {
      if (tokens_.Accept("(")) {
        operand = Items(Node(Kind::kCall, "", std::move(operand)), ")");
      } else if (tokens_.Accept("[")) {
        operand = Node(Kind::kElement, "", std::move(operand), Expression());
        Expect("]");
      } else if (tokens_.Accept(".") || tokens_.Accept("->")) {
        tokens_.Accept("template");
        operand = Node(Kind::kMember, Name(), std::move(operand));
      } else if (tokens_.current() == "++" || tokens_.current() == "--") {
        operand = Node(Kind::kUnary, tokens_.Advance(), std::move(operand));
      } else {
        break;
      }
    }
    return operand;
  }

  Syntax Primary() {
    if (tokens_.at_number()) return Node(Kind::kNumber, tokens_.Advance());
    if (tokens_.at_word()) {
      Syntax name = Node(Kind::kName, Name());
      if (tokens_.current() != "{") return name;
      return Node(Kind::kCall, "", std::move(name), Primary());
    }
    if (tokens_.current().find_first_of("\"'") == 0) return Node(Kind::kString, tokens_.Advance());
    if (tokens_.Accept("{")) {
      ++open_braces_;
      Syntax list = Items(Node(Kind::kList, ""), "}");
      if (!failed_) --open_braces_;
      return list;
    }
    if (tokens_.current() == "[") {
      SkipBrackets("[", "]");
      if (tokens_.current() == "(") SkipBrackets("(", ")");
      return Node(Kind::kLambda, "", Block());
    }
    Expect("(");
    Syntax inner = Expression();
    Expect(")");
    return inner;
  }

  Syntax Items(Syntax parent, std::string_view close) {
    while (!failed_ && !tokens_.Accept(close)) {
      parent.children.push_back(Expression());
      if (tokens_.current() != close) Expect(",");
    }
    return parent;
  }

  Tokens tokens_;
  bool failed_ = false;
  int depth_ = 0;
  int open_braces_ = 0;  // Of lists, in the current statement.
};

}  // namespace

std::optional<Function> ParseFunction(std::string_view text) {
  Parser parser(text);
  Function function{parser.Parameters(), parser.Block()};
  return parser.failed() ? std::nullopt : std::optional(std::move(function));
}

std::optional<Syntax> ParseBlock(std::string_view text) {
  Parser parser(text);
  Syntax block = parser.Block();
  return parser.failed() ? std::nullopt : std::optional(std::move(block));
}

std::optional<Syntax> ParseExpression(std::string_view text) {
  Parser parser(text);
  Syntax expression = parser.Expression();
  return parser.failed() || !parser.at_end() ? std::nullopt : std::optional(std::move(expression));
}

std::string_view BareName(std::string_view name) {
  size_t end = name.size();
  for (int depth = 0; end > 0 && (depth > 0 || !IsWordChar(name[end - 1])); --end) {
    const char c = name[end - 1];
    depth += static_cast<int>(c == '>' || c == ')') - static_cast<int>(c == '<' || c == '(');
  }
  size_t start = end;
  while (start > 0 && IsWordChar(name[start - 1])) --start;
  return name.substr(start, end - start);
}

std::string_view FirstTemplateArgument(std::string_view name) {
  const size_t open = name.find('<');
  if (open == std::string_view::npos) return {};
  name.remove_prefix(open + 1);
  return BareName(name.substr(0, name.find_first_of(",<>")));
}

}  // namespace aoti::formats::bounds
