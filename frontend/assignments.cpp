#include "frontend/assignments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "diagnostics/wording.hpp"
#include "frontend/expressions.hpp"
#include "frontend/walk.hpp"

namespace mote::frontend {
namespace {

using ast::Expr;

struct Update {
  std::string_view text;
  ast::BinaryOperator op;
};

constexpr auto updates = std::to_array<Update>({{"+=", ast::BinaryOperator::add},
                                                {"-=", ast::BinaryOperator::subtract},
                                                {"*=", ast::BinaryOperator::multiply},
                                                {"/=", ast::BinaryOperator::divide}});

// `a` or `a, b`
Expr read_parts(Cursor& cursor) {
  const Token first = cursor.peek();
  std::vector parts{read_expression(cursor)};
  while (cursor.accept(",")) parts.push_back(read_expression(cursor));
  return parts.size() == 1 ? parts.front() : cursor.make({cursor.span_from(first), ast::Tuple{std::move(parts)}});
}

// A variable or an element of one.
Expr as_place(Cursor& cursor, const Expr& expression, std::string_view sign) {
  if (std::holds_alternative<ast::Name>(expression->node)) return expression;
  const auto* index = std::get_if<ast::Index>(&expression->node);
  if (index == nullptr) {
    throw Error(expression->span,
                fmt::format("the left side of `{}` must be a variable or an element of one{}", sign,
                            sign == "~" ? "; to score a computed value, use `observe(\"name\", D, value)`" : ""));
  }
  const Expr array = as_place(cursor, index->array, sign);
  const auto* inner = std::get_if<ast::Index>(&array->node);
  if (inner == nullptr) return expression;
  if (std::ranges::any_of(inner->subscripts, &ast::Subscript::slice)) {
    throw Error(expression->span, "an element of a slice cannot be written; index the array itself");
  }
  ast::Index joined = *inner;
  joined.subscripts.insert(joined.subscripts.end(), index->subscripts.begin(), index->subscripts.end());
  return cursor.make({expression->span, std::move(joined)});
}

Expr as_pattern(Cursor& cursor, const Expr& expression) {
  const auto* tuple = std::get_if<ast::Tuple>(&expression->node);
  if (tuple == nullptr) return as_place(cursor, expression, "=");
  ast::Tuple pattern;
  for (const Expr& part : tuple->parts) pattern.parts.push_back(as_pattern(cursor, part));
  return cursor.make({expression->span, std::move(pattern)});
}

// A call in the index of `a[f()] += e` may draw, so it is made once, into a variable that users cannot spell.
Expr with_indices_evaluated(Cursor& cursor, const Expr& place, ast::Block& block) {
  const auto* index = std::get_if<ast::Index>(&place->node);
  if (index == nullptr) return place;
  ast::Index evaluated = *index;
  for (ast::Subscript& subscript : evaluated.subscripts) {
    for (Expr* end : {&subscript.low, &subscript.high}) {
      if (!*end) continue;
      bool calls = false;
      for_each_expression(*end,
                          [&](const Expr& part) { calls = calls || std::holds_alternative<ast::Call>(part->node); });
      if (!calls) continue;
      const Span span = (*end)->span;
      const Expr variable = cursor.make({span, ast::Name{fmt::format("index@{}", span.begin)}});
      append(block, {span, ast::Assign{variable, std::exchange(*end, variable)}});
    }
  }
  return cursor.make({place->span, std::move(evaluated)});
}

ast::Draw read_draw(Cursor& cursor, Expr target, std::optional<ast::Declare> declared) {
  ast::Draw draw{std::move(target), std::move(declared), read_expression(cursor)};
  if (cursor.accept("via")) draw.proposal = read_expression(cursor);
  return draw;
}

Type read_type(Cursor& cursor) {
  if (cursor.accept("real")) return Type::real;
  if (cursor.accept("int")) return Type::integer;
  if (cursor.accept("bool")) return Type::boolean;
  if (!cursor.at(TokenKind::name)) cursor.fail_expected("`real`, `int` or `bool`");
  cursor.fail(fmt::format("a variable is `real`, `int` or `bool`, not `{}`{}", cursor.peek().text,
                          suggestion(cursor.peek().text, {"real", "int", "bool"})));
}

void read_declaration(Cursor& cursor, ast::Block& block) {
  const Token first = cursor.peek();
  ast::Declare declare{.name = cursor.expect_name("a variable's name")};
  cursor.expect(":");
  declare.type = read_type(cursor);
  if (cursor.accept("[")) {
    if (cursor.at("]")) cursor.fail_expected("a size");
    declare.sizes = read_items(cursor, "]", read_expression);
  }
  if (cursor.at("in")) cursor.fail("only `data` has bounds; to bound a draw, use `Truncated(D, low, high)`");
  const Expr target = cursor.make({declare.name.span, ast::Name{declare.name.text}});
  if (cursor.accept("~")) {
    ast::Draw draw = read_draw(cursor, target, std::move(declare));
    append(block, {cursor.span_from(first), std::move(draw)});
    return;
  }
  append(block, {cursor.span_from(first), std::move(declare)});
  if (cursor.accept("=")) {
    ast::Assign assign{target, read_expression(cursor)};
    append(block, {cursor.span_from(first), std::move(assign)});
  }
}

[[noreturn]] void refuse_bare_expression(const Cursor& cursor, const ast::Expression& expression) {
  const std::string_view text = expression.span.text();
  if (const auto* chain = std::get_if<ast::Comparison>(&expression.node)) {
    const bool arrow = chain->relations.front() == ast::Relation::less && text.find("<-") != std::string_view::npos;
    throw Error(expression.span,
                arrow ? "mote has no `<-`; assign with `=`"
                      : "this comparison has no effect; assign with `=`, or require it with `condition(...)`");
  }
  if (std::holds_alternative<ast::Name>(expression.node) && cursor.at(TokenKind::name)) {
    const std::string near = suggestion(text, {"data", "def", "for", "if", "record", "return", "while"});
    throw Error(expression.span,
                fmt::format("no statement starts with `{} {}`{}", text, cursor.peek().text,
                            near.empty() ? "; assign with `name = ...` or draw with `name ~ ...`" : near));
  }
  if (cursor.at(TokenKind::newline) || cursor.at(";") || cursor.at("else")) {
    throw Error(expression.span, fmt::format("this value is not used; assign it or `return` it{}",
                                             suggestion(text, {"model", "guide", "skip"})));
  }
  cursor.fail_expected("`=` or `~`");
}

}  // namespace

void append(ast::Block& block, ast::Statement statement) {
  block.push_back(std::make_shared<const ast::Statement>(std::move(statement)));
}

void read_assignment(Cursor& cursor, ast::Block& block) {
  if (cursor.at(":", 1)) {
    read_declaration(cursor, block);
    return;
  }
  const Token first = cursor.peek();
  const auto finish = [&](auto node) { append(block, {cursor.span_from(first), std::move(node)}); };
  if (cursor.at(TokenKind::keyword) && (cursor.at("=", 1) || cursor.at("~", 1))) {
    cursor.fail(fmt::format("`{}` is reserved, so it cannot be a variable's name", first.text));
  }
  const Expr left = read_parts(cursor);
  const auto* update = std::ranges::find(updates, cursor.peek().text, &Update::text);
  if (cursor.accept("=")) {
    const bool unpacks = std::holds_alternative<ast::Tuple>(left->node);
    finish(ast::Assign{as_pattern(cursor, left), unpacks ? read_parts(cursor) : read_expression(cursor)});
  } else if (cursor.accept("~")) {
    finish(read_draw(cursor, as_place(cursor, left, "~"), std::nullopt));
  } else if (update != updates.end()) {
    cursor.advance();
    const Expr target = with_indices_evaluated(cursor, as_place(cursor, left, update->text), block);
    ast::Binary value{update->op, target, read_expression(cursor)};
    finish(ast::Assign{target, cursor.make({cursor.span_from(first), std::move(value)})});
  } else if (std::holds_alternative<ast::Call>(left->node)) {
    finish(ast::Evaluate{left});
  } else {
    refuse_bare_expression(cursor, *left);
  }
}

}  // namespace mote::frontend
