// The parser's place in a row of tokens, and its account of how deep the tree has grown.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "frontend/ast.hpp"
#include "frontend/lexer.hpp"

namespace mote::frontend {

class Cursor {
 public:
  Cursor(const Span& span, Layout layout);

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
  [[nodiscard]] const Token& previous() const { return tokens_[next_ - 1]; }
  [[nodiscard]] bool at(std::string_view text, std::size_t ahead = 0) const { return peek(ahead).text == text; }
  [[nodiscard]] bool at(TokenKind kind, std::size_t ahead = 0) const { return peek(ahead).kind == kind; }
  const Token& advance();
  bool accept(std::string_view text);
  bool accept(TokenKind kind);
  void expect(std::string_view text);
  ast::Identifier expect_name(std::string_view what);

  [[nodiscard]] Span span(const Token& token) const { return {source_, token.begin, token.end()}; }
  // From the start of `first` to the end of the last token taken.
  [[nodiscard]] Span span_from(const Token& first) const { return {source_, first.begin, previous().end()}; }

  // Both point at the next token.
  [[noreturn]] void fail(std::string message) const;
  [[noreturn]] void fail_expected(std::string_view what) const;

  // Every expression is made here, so that none is taller than the limit.
  ast::Expr make(ast::Expression expression);

  // One more block or bracket around what is parsed while this lives.
  class Nested {
   public:
    explicit Nested(Cursor& cursor);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested();
    // One more term of a chain, which deepens the tree but not the parser's stack.
    void lengthen();

   private:
    Cursor& cursor_;
    int outer_depth_;
  };

  // Reads `inner`, the hole of a string, in place of the remaining tokens.
  ast::Expr parse_inside(const Span& inner, ast::Expr (*parse)(Cursor&));

 private:
  void check_height(const Span& span, int height) const;

  std::shared_ptr<const Source> source_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int nesting_ = 0;
  int depth_ = 0;
  // Leaves are left out.
  std::unordered_map<ast::Expr, int> heights_;
};

}  // namespace mote::frontend
