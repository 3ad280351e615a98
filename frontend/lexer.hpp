// Text to tokens, with indentation turned into tokens that open and close blocks.
#pragma once

#include <cstdint>
#include <mote/error.hpp>
#include <string_view>
#include <vector>

namespace mote::frontend {

// Words that mean something in one place only, such as `data` and `via`, are names.
enum class TokenKind : std::uint8_t { name, keyword, symbol, integer, real, string, newline, indent, dedent, end };

struct Token {
  TokenKind kind = TokenKind::end;
  std::uint32_t begin = 0;
  std::string_view text;

  [[nodiscard]] std::uint32_t end() const { return begin + static_cast<std::uint32_t>(text.size()); }
};

// In free layout, line ends and indentation are plain spaces.
enum class Layout : std::uint8_t { lines, free };

// Throws if the text is longer than a model may be.
Span whole_text(const std::shared_ptr<const Source>& source);

// The last token is `end`. In line layout each line ends in `newline`, and each `indent` has its `dedent`.
std::vector<Token> tokenize(const Span& span, Layout layout);

}  // namespace mote::frontend
