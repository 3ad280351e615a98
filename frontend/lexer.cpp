#include "frontend/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "frontend/characters.hpp"
#include "frontend/limits.hpp"

namespace mote::frontend {
namespace {

constexpr auto keywords =
    std::to_array<std::string_view>({"and", "def", "do", "else", "false", "for", "fun", "if", "in", "inf", "not", "or",
                                     "pi", "return", "then", "true", "while"});

// A symbol comes before those that it starts with.
constexpr auto symbols =
    std::to_array<std::string_view>({"(",  ")",  "[",  "]",  ",", ";", ":", "~", "==", "!=", "<=", ">=", "->", "+=",
                                     "-=", "*=", "/=", "//", "=", "<", ">", "+", "-",  "*",  "/",  "%",  "@",  "^"});

struct ForeignSymbol {
  std::string_view text;
  std::string_view advice;
};

constexpr auto foreign_symbols = std::to_array<ForeignSymbol>({{"**", "a power is written `^`"},
                                                               {"&&", "write `and`"},
                                                               {"||", "write `or`"},
                                                               {"%*%", "the matrix product is written `@`"},
                                                               {"%%", "the remainder is written `%`"},
                                                               {":=", "assign with `=`"},
                                                               {"=>", "write `>=`, or `fun x -> e` for a function"},
                                                               {"/*", "a comment starts with `#`"}});

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_space(char c) { return c == ' ' || c == '\t' || c == '\f'; }
bool is_line_end(char c) { return c == '\n' || c == '\r'; }

class Lexer {
 public:
  Lexer(const Span& span, Layout layout)
      : source_(span.source),
        text_(std::string_view(source_->text()).substr(0, span.end)),
        at_(span.begin),
        layout_(layout) {}

  std::vector<Token> run() {
    while (skip_blanks()) read_token();
    if (!open_brackets_.empty()) {
      const std::size_t bracket = open_brackets_.back();
      fail(bracket, 1, fmt::format("this `{}` is never closed", text_[bracket]));
    }
    if (layout_ == Layout::lines && !tokens_.empty()) {
      mark(TokenKind::newline);
      for (std::size_t i = 1; i < indents_.size(); ++i) mark(TokenKind::dedent);
    }
    mark(TokenKind::end);
    return std::move(tokens_);
  }

 private:
  [[noreturn]] void fail(std::size_t begin, std::size_t size, std::string message) const {
    throw Error({source_, static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(begin + size)},
                std::move(message));
  }

  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  [[nodiscard]] std::string_view rest() const { return text_.substr(at_); }

  void add(TokenKind kind, std::size_t begin) {
    tokens_.push_back({kind, static_cast<std::uint32_t>(begin), text_.substr(begin, at_ - begin)});
  }

  // A token without text stands just after the last one, where a message about it is of most use.
  void mark(TokenKind kind) {
    tokens_.push_back({kind, tokens_.empty() ? static_cast<std::uint32_t>(at_) : tokens_.back().end(), {}});
  }

  // Returns whether a token follows.
  bool skip_blanks() {
    bool new_line = tokens_.empty();
    std::size_t line_start = at_;
    bool in_comment = false;
    for (; at_ < text_.size(); ++at_) {
      if (is_line_end(peek())) {
        new_line = true;
        in_comment = false;
        line_start = at_ + 1;
      } else if (peek() == '#') {
        in_comment = true;
      } else if (!in_comment && !is_space(peek())) {
        if (new_line && layout_ == Layout::lines && open_brackets_.empty()) start_line(line_start);
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] std::string_view word() const {
    std::size_t size = 0;
    while (const std::size_t more = name_character_size(rest().substr(size))) size += more;
    return rest().substr(0, size);
  }

  // Indentation is compared as text, so that no reading depends on the width of a tab.
  void start_line(std::size_t line_start) {
    const std::string_view indent = text_.substr(line_start, at_ - line_start);
    if (indents_.empty()) {
      indents_.push_back(indent);
      return;
    }
    const std::string_view current = indents_.back();
    if (!indent.starts_with(current) && !current.starts_with(indent)) {
      fail(line_start, indent.size(), "this line's indentation mixes tabs and spaces differently from the line before");
    }
    if (indent.size() > current.size()) {
      if (word() == "then" || word() == "else") return;
      mark(TokenKind::newline);
      indents_.push_back(indent);
      add(TokenKind::indent, at_);
      return;
    }
    mark(TokenKind::newline);
    for (; indents_.size() > 1 && indents_.back().size() > indent.size(); indents_.pop_back()) mark(TokenKind::dedent);
    if (indents_.back() != indent) fail(at_, 1, "this line's indentation matches no block that is open");
  }

  void read_token() {
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) {
      read_number();
    } else if (peek() == '"' || peek() == '\'') {
      read_string();
    } else if (const std::string_view name = word(); !name.empty()) {
      at_ += name.size();
      add(std::ranges::binary_search(keywords, name) ? TokenKind::keyword : TokenKind::name, at_ - name.size());
    } else {
      read_symbol();
    }
  }

  void skip_digits() {
    while (is_digit(peek()) || (peek() == '_' && is_digit(peek(1)))) ++at_;
  }

  void read_number() {
    const std::size_t begin = at_;
    if (begin > 0 && !tokens_.empty() && tokens_.back().kind == TokenKind::name && tokens_.back().end() == begin) {
      fail(begin, 1, stray_character_message(rest()));
    }
    skip_digits();
    const std::size_t whole_end = at_;
    if (peek() == '.') {
      ++at_;
      skip_digits();
    }
    const std::size_t exponent = peek(1) == '+' || peek(1) == '-' ? 2 : 1;
    if ((peek() == 'e' || peek() == 'E') && is_digit(peek(exponent))) {
      at_ += exponent;
      skip_digits();
    }
    if (!word().empty() || peek() == '.') {
      const std::string_view text = text_.substr(begin, at_ - begin + std::max<std::size_t>(word().size(), 1));
      fail(begin, text.size(),
           fmt::format("`{}` is not a number{}", text, word().empty() ? "" : "; a product needs its `*`"));
    }
    add(at_ == whole_end ? TokenKind::integer : TokenKind::real, begin);
  }

  void read_string() {
    const std::size_t begin = at_++;
    while (peek() != text_[begin]) {
      if (at_ == text_.size() || is_line_end(peek())) fail(begin, 1, "this string is not closed on its line");
      const std::size_t size = character_size(rest());
      if (size == 0 || static_cast<unsigned char>(peek()) < ' ') fail(at_, 1, stray_character_message(rest()));
      at_ += size;
    }
    ++at_;
    add(TokenKind::string, begin);
  }

  void read_symbol() {
    for (const auto& [text, advice] : foreign_symbols) {
      if (rest().starts_with(text)) fail(at_, text.size(), fmt::format("mote has no `{}`; {}", text, advice));
    }
    const auto* symbol = std::ranges::find_if(symbols, [this](auto text) { return rest().starts_with(text); });
    if (symbol == symbols.end()) fail(at_, character_size(rest()), stray_character_message(rest()));
    // The parser matches the kinds of brackets, since an interval such as [0, inf) mixes them.
    if (*symbol == "(" || *symbol == "[") open_brackets_.push_back(at_);
    if (*symbol == ")" || *symbol == "]") {
      if (open_brackets_.empty()) fail(at_, 1, fmt::format("this `{}` closes nothing", *symbol));
      open_brackets_.pop_back();
    }
    at_ += symbol->size();
    add(TokenKind::symbol, at_ - symbol->size());
  }

  std::shared_ptr<const Source> source_;
  std::string_view text_;
  std::size_t at_;
  Layout layout_;
  std::vector<Token> tokens_;
  std::vector<std::string_view> indents_;
  std::vector<std::size_t> open_brackets_;
};

}  // namespace

Span whole_text(const std::shared_ptr<const Source>& source) {
  if (source->text().size() > max_source_bytes) {
    throw Error(Diagnostic{.message = fmt::format("a model may have at most {} MiB of text; keep data in a data file",
                                                  max_source_bytes >> 20U),
                           .place = source->name()});
  }
  return {source, 0, static_cast<std::uint32_t>(source->text().size())};
}

std::vector<Token> tokenize(const Span& span, Layout layout) { return Lexer(span, layout).run(); }

}  // namespace mote::frontend
