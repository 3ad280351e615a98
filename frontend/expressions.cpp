#include "frontend/expressions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <numbers>
#include <ranges>

#include "frontend/walk.hpp"

namespace mote::frontend {
namespace {

using ast::BinaryOperator;
using ast::Expr;

// How tightly operators bind, loosest first.
enum class Level : std::uint8_t { disjunction, conjunction, comparison, sum, product, sign };

struct Infix {
  std::string_view text;
  BinaryOperator op;
  Level level;
  Level right;
};

constexpr auto infixes = std::to_array<Infix>({
    {"or", BinaryOperator::logical_or, Level::disjunction, Level::conjunction},
    {"and", BinaryOperator::logical_and, Level::conjunction, Level::comparison},
    {"+", BinaryOperator::add, Level::sum, Level::product},
    {"-", BinaryOperator::subtract, Level::sum, Level::product},
    {"*", BinaryOperator::multiply, Level::product, Level::sign},
    {"/", BinaryOperator::divide, Level::product, Level::sign},
    {"//", BinaryOperator::floor_divide, Level::product, Level::sign},
    {"%", BinaryOperator::modulo, Level::product, Level::sign},
    {"@", BinaryOperator::matrix_product, Level::product, Level::sign},
});

// In the order of ast::Relation.
constexpr auto relations = std::to_array<std::string_view>({"==", "!=", "<", "<=", ">", ">="});

Expr read_operators(Cursor& cursor, Level loosest);

template <typename Number>
Number read_number(Cursor& cursor, std::string_view complaint) {
  std::string digits(cursor.peek().text);
  std::erase(digits, '_');
  Number value{};
  if (std::from_chars(digits.data(), digits.data() + digits.size(), value).ec != std::errc{}) {
    cursor.fail(fmt::format("`{}` {}", cursor.peek().text, complaint));
  }
  cursor.advance();
  return value;
}

std::optional<ast::Literal> read_literal(Cursor& cursor) {
  if (cursor.at(TokenKind::integer)) {
    return ast::Literal{read_number<std::int64_t>(cursor, "is too large for an int; end it with `.` to make it real")};
  }
  if (cursor.at(TokenKind::real)) return ast::Literal{read_number<double>(cursor, "is outside the range of a real")};
  if (cursor.accept("true")) return ast::Literal{true};
  if (cursor.accept("false")) return ast::Literal{false};
  if (cursor.accept("inf")) return ast::Literal{std::numeric_limits<double>::infinity()};
  if (cursor.accept("pi")) return ast::Literal{std::numbers::pi};
  if (cursor.at("True") || cursor.at("TRUE")) cursor.fail(fmt::format("write `true` for `{}`", cursor.peek().text));
  if (cursor.at("False") || cursor.at("FALSE")) cursor.fail(fmt::format("write `false` for `{}`", cursor.peek().text));
  return std::nullopt;
}

ast::String read_string(Cursor& cursor) {
  const Token token = cursor.advance();
  const auto part = [&](std::size_t begin, std::size_t end) {
    return cursor.span(
        {token.kind, static_cast<std::uint32_t>(token.begin + begin), token.text.substr(begin, end - begin)});
  };
  const Cursor::Nested nested(cursor);
  ast::String string;
  for (std::size_t start = 1;;) {
    const std::size_t open = std::min(token.text.find_first_of("{}", start), token.text.size() - 1);
    string.pieces.emplace_back(token.text.substr(start, open - start));
    if (open == token.text.size() - 1) return string;
    if (token.text[open] == '}') throw Error(part(open, open + 1), "this `}` closes nothing");
    const std::size_t close = token.text.find('}', open);
    if (close == std::string_view::npos) throw Error(part(open, open + 1), "this `{` is never closed");
    string.holes.push_back(cursor.parse_inside(part(open + 1, close), read_expression));
    start = close + 1;
  }
}

Expr read_conditional(Cursor& cursor) {
  struct Arm {
    Token first;
    Expr condition;
    Expr value;
  };
  std::vector<Arm> arms;
  Expr result;
  {
    Cursor::Nested nested(cursor);
    while (cursor.at("if")) {
      Arm arm{.first = cursor.advance(), .condition = read_expression(cursor)};
      cursor.expect("then");
      arm.value = read_expression(cursor);
      if (!cursor.accept("else")) cursor.fail_expected("`else`, which an `if` that gives a value needs");
      arms.push_back(std::move(arm));
      nested.lengthen();
    }
    result = read_expression(cursor);
  }
  for (const Arm& arm : std::views::reverse(arms)) {
    result = cursor.make({cursor.span_from(arm.first), ast::Conditional{arm.condition, arm.value, result}});
  }
  return result;
}

ast::Lambda read_lambda(Cursor& cursor) {
  const Cursor::Nested nested(cursor);
  ast::Lambda lambda;
  lambda.parameters = cursor.at("(") ? read_parameters(cursor) : std::vector{cursor.expect_name("a parameter's name")};
  cursor.expect("->");
  lambda.body = read_expression(cursor);
  Names free;
  add_free_names(lambda.body, free);
  for (const ast::Identifier& parameter : lambda.parameters) free.erase(parameter.text);
  lambda.free_names.assign(free.begin(), free.end());
  return lambda;
}

Expr read_primary(Cursor& cursor) {
  const Token first = cursor.peek();
  const auto finish = [&](auto node) { return cursor.make({cursor.span_from(first), std::move(node)}); };
  if (const auto literal = read_literal(cursor)) return finish(*literal);
  if (cursor.accept(TokenKind::name)) return finish(ast::Name{std::string(first.text)});
  if (cursor.at(TokenKind::string)) return finish(read_string(cursor));
  if (cursor.at("if")) return read_conditional(cursor);
  if (cursor.accept("fun")) return finish(read_lambda(cursor));
  if (cursor.accept("[")) return finish(ast::List{read_items(cursor, "]", read_expression)});
  if (!cursor.accept("(") || cursor.at(")")) cursor.fail_expected("an expression");
  std::vector<Expr> parts = read_items(cursor, ")", read_expression);
  return parts.size() == 1 ? parts.front() : finish(ast::Tuple{std::move(parts)});
}

ast::Subscript read_subscript(Cursor& cursor) {
  const Token first = cursor.peek();
  ast::Subscript subscript;
  if (!cursor.at(":")) subscript.low = read_expression(cursor);
  subscript.slice = cursor.accept(":");
  if (subscript.slice && !cursor.at(",") && !cursor.at("]") && !cursor.at(":"))
    subscript.high = read_expression(cursor);
  if (cursor.at(":")) cursor.fail("a slice has no step");
  subscript.span = cursor.span_from(first);
  return subscript;
}

std::vector<ast::Argument> read_arguments(Cursor& cursor) {
  std::vector<ast::Argument> arguments = read_items(cursor, ")", read_argument);
  Names named;
  for (const auto& [name, value] : arguments) {
    if (name.text.empty()) {
      if (!named.empty()) throw Error(value->span, "an argument without a name cannot follow one with a name");
    } else if (!named.insert(name.text).second) {
      throw Error(name.span, fmt::format("the argument `{}` is given twice", name.text));
    }
  }
  return arguments;
}

Expr read_postfix(Cursor& cursor) {
  const Token first = cursor.peek();
  Expr result = read_primary(cursor);
  while (true) {
    if (cursor.accept("(")) {
      ast::Call call{result, read_arguments(cursor)};
      result = cursor.make({cursor.span_from(first), std::move(call)});
    } else if (cursor.accept("[")) {
      if (cursor.at("]")) cursor.fail_expected("an index");
      ast::Index index{result, read_items(cursor, "]", read_subscript)};
      result = cursor.make({cursor.span_from(first), std::move(index)});
    } else {
      return result;
    }
  }
}

Expr read_nested(Cursor& cursor, Level loosest) {
  const Cursor::Nested nested(cursor);
  return read_operators(cursor, loosest);
}

Expr read_operand(Cursor& cursor, Level loosest) {
  const Token first = cursor.peek();
  const auto unary = [&](ast::UnaryOperator op, const Expr& operand) {
    return cursor.make({cursor.span_from(first), ast::Unary{op, operand}});
  };
  if (loosest <= Level::comparison && cursor.accept("not")) {
    return unary(ast::UnaryOperator::logical_not, read_nested(cursor, Level::comparison));
  }
  if (cursor.accept("-")) return unary(ast::UnaryOperator::negate, read_nested(cursor, Level::sign));
  if (cursor.accept("+")) return read_nested(cursor, Level::sign);
  Expr base = read_postfix(cursor);
  if (!cursor.accept("^")) return base;
  ast::Binary power{BinaryOperator::power, std::move(base), read_nested(cursor, Level::sign)};
  return cursor.make({cursor.span_from(first), std::move(power)});
}

std::optional<ast::Relation> accept_relation(Cursor& cursor) {
  const auto* found = std::ranges::find(relations, cursor.peek().text);
  if (found == relations.end()) return std::nullopt;
  cursor.advance();
  return static_cast<ast::Relation>(found - relations.begin());
}

Expr read_operators(Cursor& cursor, Level loosest) {
  const Token first = cursor.peek();
  Expr left = read_operand(cursor, loosest);
  while (true) {
    const auto* infix = std::ranges::find(infixes, cursor.peek().text, &Infix::text);
    if (infix != infixes.end() && infix->level >= loosest) {
      cursor.advance();
      ast::Binary binary{infix->op, left, read_operators(cursor, infix->right)};
      left = cursor.make({cursor.span_from(first), std::move(binary)});
      continue;
    }
    if (loosest > Level::comparison) return left;
    ast::Comparison chain{.operands = {left}};
    while (const auto relation = accept_relation(cursor)) {
      chain.relations.push_back(*relation);
      chain.operands.push_back(read_operators(cursor, Level::sum));
    }
    if (chain.relations.empty()) return left;
    left = cursor.make({cursor.span_from(first), std::move(chain)});
  }
}

}  // namespace

Expr read_expression(Cursor& cursor) { return read_operators(cursor, Level::disjunction); }

std::vector<ast::Identifier> read_parameters(Cursor& cursor) {
  cursor.expect("(");
  auto parameters = read_items(cursor, ")", [](Cursor& inside) {
    ast::Identifier name = inside.expect_name("a parameter's name");
    if (inside.at(":") || inside.at("=")) inside.fail("a parameter is a plain name, without a type or a default");
    return name;
  });
  Names seen;
  for (const auto& [text, span] : parameters) {
    if (!seen.insert(text).second) throw Error(span, fmt::format("there are two parameters named `{}`", text));
  }
  return parameters;
}

ast::Argument read_argument(Cursor& cursor) {
  ast::Argument argument;
  if (cursor.at("=", 1) && (cursor.at(TokenKind::name) || cursor.at(TokenKind::keyword))) {
    argument.name = cursor.expect_name("the name of a value");
    cursor.advance();
  }
  argument.value = read_expression(cursor);
  return argument;
}

}  // namespace mote::frontend
