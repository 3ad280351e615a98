#include "frontend/cursor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "frontend/limits.hpp"
#include "frontend/walk.hpp"

namespace mote::frontend {
namespace {

std::string describe(const Token& token) {
  switch (token.kind) {
    case TokenKind::newline: return "the end of the line";
    case TokenKind::indent: return "an indented line";
    case TokenKind::dedent: return "the end of the block";
    case TokenKind::end: return "the end of the text";
    default: return fmt::format("`{}`", token.text);
  }
}

// What someone used to another language is likely to have meant by `found`.
std::string_view advice(std::string_view expected, const Token& found) {
  if (found.text == ":" && (expected == "`then`" || expected == "`do`" || expected == "a statement")) {
    return "; mote has no `:` before a block";
  }
  if (found.text == "=" && (expected == "`then`" || expected == "`do`" || expected == "`)`")) {
    return "; `==` compares";
  }
  if (found.text == "if") return "; a choice between values is written `if c then a else b`";
  if (found.text == "for") return "; fill an array with a `for` statement";
  if (found.text == "//") return "; a comment starts with `#`";
  if (found.kind == TokenKind::newline && expected == "an expression") {
    return "; a line goes on only inside open brackets";
  }
  return {};
}

}  // namespace

Cursor::Cursor(const Span& span, Layout layout) : source_(span.source), tokens_(tokenize(span, layout)) {}

const Token& Cursor::peek(std::size_t ahead) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }

const Token& Cursor::advance() {
  const Token& token = peek();
  if (token.kind != TokenKind::end) ++next_;
  return token;
}

bool Cursor::accept(std::string_view text) {
  if (!at(text)) return false;
  advance();
  return true;
}

bool Cursor::accept(TokenKind kind) {
  if (!at(kind)) return false;
  advance();
  return true;
}

void Cursor::expect(std::string_view text) {
  if (!accept(text)) fail_expected(fmt::format("`{}`", text));
}

ast::Identifier Cursor::expect_name(std::string_view what) {
  if (at(TokenKind::keyword)) fail(fmt::format("`{}` is reserved, so it cannot be {}", peek().text, what));
  if (!at(TokenKind::name)) fail_expected(what);
  const Token& name = advance();
  return {std::string(name.text), span(name)};
}

void Cursor::fail(std::string message) const { throw Error(span(peek()), std::move(message)); }

void Cursor::fail_expected(std::string_view what) const {
  fail(fmt::format("expected {}, but found {}{}", what, describe(peek()), advice(what, peek())));
}

void Cursor::check_height(const Span& span, int height) const {
  if (depth_ + height <= max_height) return;
  throw Error(span, fmt::format("this chain is too long: keep chains of operators and of `else if` within {} terms in "
                                "all, or use an array",
                                max_chain));
}

ast::Expr Cursor::make(ast::Expression expression) {
  int height = 0;
  for_each_child(expression, [&](const ast::Expr& child) {
    const auto known = heights_.find(child);
    height = std::max(height, known == heights_.end() ? 1 : known->second + 1);
  });
  if (const auto* chain = std::get_if<ast::Comparison>(&expression.node)) {
    height += static_cast<int>(chain->relations.size()) - 1;
  }
  check_height(expression.span, height);
  auto made = std::make_shared<const ast::Expression>(std::move(expression));
  if (height > 0) heights_.emplace(made, height);
  return made;
}

Cursor::Nested::Nested(Cursor& cursor) : cursor_(cursor), outer_depth_(cursor.depth_) {
  if (cursor.nesting_ == max_nesting) {
    cursor.fail(fmt::format("blocks and brackets are nested more than {} deep", max_nesting));
  }
  lengthen();
  ++cursor.nesting_;
}

Cursor::Nested::~Nested() {
  --cursor_.nesting_;
  cursor_.depth_ = outer_depth_;
}

void Cursor::Nested::lengthen() {
  cursor_.check_height(cursor_.span(cursor_.peek()), 1);
  ++cursor_.depth_;
}

ast::Expr Cursor::parse_inside(const Span& inner, ast::Expr (*parse)(Cursor&)) {
  std::vector<Token> outer = std::exchange(tokens_, tokenize(inner, Layout::free));
  const std::size_t resume = std::exchange(next_, 0);
  ast::Expr result = parse(*this);
  if (!at(TokenKind::end)) fail_expected("`}`");
  tokens_ = std::move(outer);
  next_ = resume;
  return result;
}

}  // namespace mote::frontend
