#include "frontend/stan/parse_expression.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontend/limits.hpp"

namespace mote::frontend::stan {
namespace {

using Kind = Expression::Kind;

constexpr int sum_level = 5;
constexpr int prefix_level = 8;

// 0 for all but the operators that group to the left.
int level_of(std::string_view symbol) {
  constexpr auto levels = std::to_array<std::pair<std::string_view, int>>({{"||", 1},
                                                                           {"&&", 2},
                                                                           {"==", 3},
                                                                           {"!=", 3},
                                                                           {"<", 4},
                                                                           {"<=", 4},
                                                                           {">", 4},
                                                                           {">=", 4},
                                                                           {"+", 5},
                                                                           {"-", 5},
                                                                           {"*", 6},
                                                                           {"/", 6},
                                                                           {"%", 6},
                                                                           {".*", 6},
                                                                           {"./", 6},
                                                                           {"\\", 7},
                                                                           {"%/%", 7}});
  const auto* found = std::ranges::find(levels, symbol, &std::pair<std::string_view, int>::first);
  return found == levels.end() ? 0 : found->second;
}

template <class... Parts>
std::vector<Expression> list_of(Parts... parts) {
  std::vector<Expression> list;
  (list.push_back(std::move(parts)), ...);
  return list;
}

Expression make(Kind kind, const Span& span, std::string_view text, std::vector<Expression> parts = {}) {
  int height = 0;
  for (const Expression& part : parts) height = std::max(height, part.height + 1);
  if (height > max_chain) {
    throw Error(span, fmt::format("this chain is too long: keep chains of operators within {} terms", max_chain));
  }
  return {kind, span, std::string(text), std::move(parts), height};
}

Expression read_primary(Tokens& tokens) {
  const Token& first = tokens.peek();
  if (first.kind == TokenKind::integer || first.kind == TokenKind::real) {
    tokens.advance();
    if (tokens.at("i") && tokens.peek().begin == first.end()) tokens.fail("mote does not cover complex numbers");
    return make(first.kind == TokenKind::real ? Kind::real : Kind::integer, tokens.span_from(first), first.text);
  }
  if (first.kind == TokenKind::string) {
    tokens.advance();
    return make(Kind::string, tokens.span_from(first), first.text.substr(1, first.text.size() - 2));
  }
  if (tokens.at("target")) tokens.fail("mote does not cover reading `target`");
  if (tokens.accept("(")) {
    Expression inner = read_expression(tokens);
    if (tokens.at(",")) tokens.fail("mote does not cover tuples");
    tokens.expect(")");
    return inner;
  }
  if (tokens.accept("{") || tokens.accept("[")) {
    std::vector<Expression> items = read_list(tokens, first.text == "{" ? "}" : "]");
    return make(first.text == "{" ? Kind::array : Kind::row, tokens.span_from(first), "", std::move(items));
  }
  if (first.kind == TokenKind::name && tokens.at("(", 1)) return read_call(tokens);
  const ast::Identifier name = tokens.expect_name("an expression");
  return make(Kind::name, name.span, name.text);
}

Expression read_subscript(Tokens& tokens) {
  const Token& first = tokens.peek();
  const auto ends = [&] { return tokens.at(",") || tokens.at("]"); };
  Expression low = ends() || tokens.at(":") ? Expression() : read_expression(tokens);
  if (!tokens.accept(":") && low.present()) return low;
  Expression high = ends() ? Expression() : read_expression(tokens);
  Span span = tokens.span_from(first);
  span.end = std::max(span.begin, span.end);
  return make(Kind::range, span, "", list_of(std::move(low), std::move(high)));
}

Expression read_postfix(Tokens& tokens) {
  const Token& first = tokens.peek();
  Expression result = read_primary(tokens);
  while (tokens.at("'") || tokens.at("[")) {
    std::vector<Expression> parts = list_of(std::move(result));
    const std::string_view symbol = tokens.advance().text;
    if (symbol == "[") {
      parts.push_back(read_subscript(tokens));
      while (tokens.accept(",")) parts.push_back(read_subscript(tokens));
      tokens.expect("]");
    }
    result = make(symbol == "[" ? Kind::index : Kind::call, tokens.span_from(first), symbol, std::move(parts));
  }
  if (tokens.peek().kind == TokenKind::real && tokens.peek().text[0] == '.') tokens.fail("mote does not cover tuples");
  return result;
}

Expression read_prefix(Tokens& tokens) {
  const Token& first = tokens.peek();
  std::vector<Expression> parts;
  if (!tokens.at("-") && !tokens.at("+") && !tokens.at("!")) {
    Expression base = read_postfix(tokens);
    if (!tokens.at("^") && !tokens.at(".^")) return base;
    parts.push_back(std::move(base));
  }
  const std::string_view symbol = tokens.advance().text;
  parts.push_back(tokens.nested([&] { return read_prefix(tokens); }));
  return make(Kind::call, tokens.span_from(first), symbol, std::move(parts));
}

Expression read_operators(Tokens& tokens, int least) {
  const Token& first = tokens.peek();
  Expression left = read_prefix(tokens);
  while (least < prefix_level && level_of(tokens.peek().text) >= least) {
    const std::string_view symbol = tokens.advance().text;
    Expression right = read_operators(tokens, level_of(symbol) + 1);
    left = make(Kind::call, tokens.span_from(first), symbol, list_of(std::move(left), std::move(right)));
  }
  return left;
}

}  // namespace

Expression read_expression(Tokens& tokens) {
  return tokens.nested([&] {
    const Token& first = tokens.peek();
    Expression condition = read_operators(tokens, 1);
    if (!tokens.accept("?")) return condition;
    Expression then = read_expression(tokens);
    tokens.expect(":");
    Expression otherwise = read_expression(tokens);
    return make(Kind::conditional, tokens.span_from(first), "",
                list_of(std::move(condition), std::move(then), std::move(otherwise)));
  });
}

Expression read_sum(Tokens& tokens) { return read_operators(tokens, sum_level); }

std::vector<Expression> read_list(Tokens& tokens, std::string_view closer) {
  std::vector<Expression> items;
  if (tokens.accept(closer)) return items;
  items.push_back(read_expression(tokens));
  if (closer == ")" && tokens.accept("|") && !tokens.at(")")) items.push_back(read_expression(tokens));
  while (tokens.accept(",")) items.push_back(read_expression(tokens));
  tokens.expect(closer);
  return items;
}

Expression read_call(Tokens& tokens) {
  const Token& first = tokens.peek();
  tokens.expect_name("a name");
  tokens.expect("(");
  std::vector<Expression> arguments = read_list(tokens, ")");
  return make(Kind::call, tokens.span_from(first), first.text, std::move(arguments));
}

}  // namespace mote::frontend::stan
