#include "frontend/statements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "frontend/assignments.hpp"
#include "frontend/expressions.hpp"
#include "frontend/walk.hpp"

namespace mote::frontend {
namespace {

bool at_statement_end(const Cursor& cursor, std::size_t ahead = 0) {
  return cursor.at(TokenKind::newline, ahead) || cursor.at(";", ahead) || cursor.at("else", ahead);
}

bool after_block(const Cursor& cursor) { return cursor.previous().kind == TokenKind::dedent; }

std::string on_one_line(std::string_view text) {
  std::string line;
  for (const char c : text) {
    const bool blank = static_cast<unsigned char>(c) <= ' ';
    if (!blank || !line.ends_with(' ')) line += blank ? ' ' : c;
  }
  return line;
}

class StatementReader {
 public:
  StatementReader(Cursor& cursor, Owner owner) : cursor_(cursor), owner_(owner) {}

  // A statement is `inside_line` if it is in a body on the line of its `if`, `for` or `while`.
  void statement(ast::Block& block, bool inside_line) {
    refuse_misplaced();
    if (cursor_.at("if")) {
      read_if(block, inside_line);
    } else if (cursor_.at("for")) {
      read_for(block);
    } else if (cursor_.at("while")) {
      read_while(block);
    } else if (cursor_.at("return")) {
      read_return(block);
    } else if (cursor_.at("record") && cursor_.at(TokenKind::name, 1)) {
      read_records(block);
    } else if (cursor_.at("skip") && at_statement_end(cursor_, 1)) {
      cursor_.advance();
    } else {
      read_assignment(cursor_, block);
    }
  }

  ast::Block body() {
    ast::Block block;
    if (cursor_.accept(TokenKind::newline)) {
      if (!cursor_.accept(TokenKind::indent)) {
        throw Error(cursor_.span(cursor_.previous()), "expected an indented block after this line");
      }
      while (!cursor_.accept(TokenKind::dedent)) {
        statement(block, false);
        end_statement(cursor_);
      }
      return block;
    }
    if (cursor_.at(":")) cursor_.fail_expected("a statement");
    statement(block, true);
    while (!after_block(cursor_) && cursor_.accept(";") && !at_statement_end(cursor_)) statement(block, true);
    return block;
  }

 private:
  void refuse_misplaced() const {
    if (cursor_.at(TokenKind::indent)) cursor_.fail("this line is indented, but the line before opens no block");
    if (cursor_.at("else")) cursor_.fail("this `else` has no `if`; it must line up with the start of that statement");
    if (const std::string_view keyword = section_keyword(cursor_); !keyword.empty()) {
      cursor_.fail(fmt::format("`{}` belongs at the top level of the file, outside every block", keyword));
    }
    const bool then_operand = cursor_.at(TokenKind::name, 1) || cursor_.at(TokenKind::integer, 1) ||
                              cursor_.at(TokenKind::real, 1) || cursor_.at("not", 1);
    if (cursor_.at("elif") && (then_operand || cursor_.at("(", 1))) cursor_.fail("write `else if` for `elif`");
    if (!at_statement_end(cursor_, 1)) return;
    if (cursor_.at("pass")) cursor_.fail("write `skip` for `pass`");
    if (cursor_.at("end") || cursor_.at("done")) cursor_.fail("a block needs no closing word; its indentation ends it");
    if (cursor_.at("break") || cursor_.at("continue")) {
      cursor_.fail(fmt::format("mote has no `{}`; use the condition of a `while`, or an `if`", cursor_.peek().text));
    }
  }

  // An `else` that starts a line lines up with the outermost `if` of the line before.
  bool accept_else(bool inside_line) {
    if (inside_line && after_block(cursor_)) return false;
    if (!inside_line && cursor_.at(TokenKind::newline) && cursor_.at("else", 1)) cursor_.advance();
    return cursor_.accept("else");
  }

  void read_if(ast::Block& block, bool inside_line) {
    std::vector<ast::Statement> arms;
    ast::Block rest;
    Cursor::Nested nested(cursor_);
    while (true) {
      const Token first = cursor_.advance();
      ast::Expr condition = read_expression(cursor_);
      cursor_.expect("then");
      arms.push_back({cursor_.span_from(first), ast::If{.condition = std::move(condition), .then = body()}});
      if (!accept_else(inside_line)) break;
      if (!cursor_.at("if")) {
        rest = body();
        break;
      }
      nested.lengthen();
    }
    for (ast::Statement& arm : std::views::reverse(arms)) {
      std::get<ast::If>(arm.node).otherwise = std::exchange(rest, {});
      append(rest, std::move(arm));
    }
    block.push_back(rest.front());
  }

  void read_for(ast::Block& block) {
    const Cursor::Nested nested(cursor_);
    const Token first = cursor_.advance();
    constexpr const char* form = "a `for` loop is written `for i in range(n) do` or `for i in range(lo, hi) do`";
    if (cursor_.at("(")) cursor_.fail(form);
    ast::For loop{.variable = cursor_.expect_name("the loop's variable")};
    if (!cursor_.accept("in") || !cursor_.accept("range") || !cursor_.accept("(") || cursor_.at(")"))
      cursor_.fail(form);
    const std::vector<ast::Expr> bounds = read_items(cursor_, ")", read_expression);
    if (bounds.size() > 2) throw Error(bounds[2]->span, "`range` has no step; multiply the loop's variable instead");
    if (bounds.size() == 2) loop.low = bounds.front();
    loop.high = bounds.back();
    cursor_.expect("do");
    Span span = cursor_.span_from(first);
    loop.body = body();
    append(block, {std::move(span), std::move(loop)});
  }

  void read_while(ast::Block& block) {
    const Cursor::Nested nested(cursor_);
    const Token first = cursor_.advance();
    ast::Expr condition = read_expression(cursor_);
    cursor_.expect("do");
    append(block, {cursor_.span_from(first), ast::While{std::move(condition), body()}});
  }

  void read_records(ast::Block& block) {
    const Token first = cursor_.advance();
    for (auto& [name, value] : read_results()) {
      if (name.text.empty()) {
        const auto* index = std::get_if<ast::Index>(&value->node);
        const auto* variable = std::get_if<ast::Name>(&(index != nullptr ? index->array : value)->node);
        if (variable == nullptr) throw Error(value->span, "this record needs a name: write `record name = ...`");
        // An element keeps its indices, which only the lowering knows.
        name = {index != nullptr ? "" : variable->text, value->span};
      }
      append(block, {cursor_.span_from(first), ast::Record{name, value}});
    }
  }

  std::vector<ast::Argument> read_results() {
    std::vector results{read_argument(cursor_)};
    while (cursor_.accept(",")) results.push_back(read_argument(cursor_));
    return results;
  }

  void read_return(ast::Block& block) {
    const Token first = cursor_.advance();
    const Token first_result = cursor_.peek();
    std::vector<ast::Argument> results;
    if (!at_statement_end(cursor_)) results = read_results();
    if (owner_ == Owner::def && results.size() > 1) {
      ast::Tuple tuple;
      for (const ast::Argument& result : results) tuple.parts.push_back(result.value);
      results = {{.value = cursor_.make({cursor_.span_from(first_result), std::move(tuple)})}};
    }
    Names seen;
    for (auto& [name, value] : results) {
      if (name.text.empty()) {
        const bool by_text = results.size() > 1 || std::holds_alternative<ast::Name>(value->node);
        name = {by_text ? on_one_line(value->span.text()) : "value", value->span};
      }
      if (!seen.insert(name.text).second) throw Error(name.span, fmt::format("two results are named `{}`", name.text));
    }
    append(block, {cursor_.span_from(first), ast::Return{std::move(results)}});
  }

  Cursor& cursor_;
  Owner owner_;
};

}  // namespace

std::string_view section_keyword(const Cursor& cursor) {
  const bool then_word = cursor.at(TokenKind::name, 1) || cursor.at(TokenKind::keyword, 1);
  const bool then_block = cursor.at(TokenKind::newline, 1) || (cursor.at(":", 1) && cursor.at(TokenKind::newline, 2));
  const bool is_keyword = cursor.at("def") || (cursor.at("data") && (then_word || then_block)) ||
                          ((cursor.at("model") || cursor.at("guide")) && (then_word || then_block));
  return is_keyword ? cursor.peek().text : std::string_view();
}

void read_statement(Cursor& cursor, Owner owner, ast::Block& block) {
  StatementReader(cursor, owner).statement(block, false);
}

void end_statement(Cursor& cursor) {
  if (after_block(cursor)) return;
  const bool separated = cursor.accept(";");
  if (!cursor.accept(TokenKind::newline) && !separated && !cursor.at("else")) {
    if (cursor.at("elif")) cursor.fail("write `else if` for `elif`");
    cursor.fail_expected("the end of the statement");
  }
}

ast::Block read_body(Cursor& cursor, Owner owner) { return StatementReader(cursor, owner).body(); }

}  // namespace mote::frontend
