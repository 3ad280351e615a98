// Stan's text as tokens, and the parser's place among them.
#pragma once

#include "frontend/ast.hpp"
#include "frontend/lexer.hpp"

namespace mote::frontend::stan {

class Tokens {
 public:
  explicit Tokens(std::shared_ptr<const Source> source);

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
  [[nodiscard]] bool at(std::string_view text, std::size_t ahead = 0) const { return peek(ahead).text == text; }
  const Token& advance();
  bool accept(std::string_view text);
  void expect(std::string_view text);
  ast::Identifier expect_name(std::string_view what);
  // From the start of `first` to the end of the last token taken.
  [[nodiscard]] Span span_from(const Token& first) const;

  // Both point at the next token.
  [[noreturn]] void fail(std::string message) const;
  [[noreturn]] void fail_expected(std::string_view what) const;

  // Reads something one level further in.
  template <class Read>
  auto nested(const Read& read) {
    descend();
    auto result = read();
    --nesting_;
    return result;
  }

 private:
  void descend();

  std::shared_ptr<const Source> source_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int nesting_ = 0;
};

}  // namespace mote::frontend::stan
