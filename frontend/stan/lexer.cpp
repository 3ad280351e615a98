#include "frontend/stan/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "frontend/characters.hpp"
#include "frontend/limits.hpp"

namespace mote::frontend::stan {
namespace {

constexpr std::string_view digits = "0123456789_";
constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr auto long_symbols = std::to_array<std::string_view>(
    {"%/%", ".*=", "./=", ".*", "./", ".^", "+=", "-=", "*=", "/=", "==", "!=", "<=", ">=", "&&", "||"});
constexpr auto keywords = std::to_array<std::string_view>(
    {"for",  "in",         "while",  "if",         "else",   "return", "break", "continue",
     "int",  "real",       "vector", "row_vector", "matrix", "array",  "void",  "target",
     "data", "parameters", "model",  "functions",  "print",  "reject"});

bool is_one_of(std::string_view set, std::string_view text, std::size_t at) {
  return at < text.size() && set.find(text[at]) != std::string_view::npos;
}

bool is_digit(std::string_view text, std::size_t at) { return is_one_of(digits.substr(0, 10), text, at); }

std::size_t past_digits(std::string_view text, std::size_t from) {
  return std::min(text.find_first_not_of(digits, from), text.size());
}

std::pair<TokenKind, std::size_t> number(std::string_view text) {
  const std::size_t whole = past_digits(text, 0);
  std::size_t end = is_one_of(".", text, whole) ? past_digits(text, whole + 1) : whole;
  const std::size_t exponent = end + (is_one_of("+-", text, end + 1) ? 2 : 1);
  if (is_one_of("eE", text, end) && is_digit(text, exponent)) end = past_digits(text, exponent);
  return {end == whole ? TokenKind::integer : TokenKind::real, end};
}

std::pair<TokenKind, std::size_t> word(std::string_view text) {
  std::size_t end = 0;
  while (is_one_of(letters, text, end) || is_one_of(digits, text, end)) ++end;
  return {std::ranges::count(keywords, text.substr(0, end)) > 0 ? TokenKind::keyword : TokenKind::name, end};
}

// The kind and the size of what `text` starts with. Spaces and comments are a `newline`.
std::pair<TokenKind, std::size_t> scan(std::string_view text, const Span& here) {
  if (is_one_of(" \t\r\n\f", text, 0)) return {TokenKind::newline, 1};
  if (text.starts_with("#include")) throw Error(here, "mote does not cover `#include`; put that file's text here");
  if (text.starts_with("//") || text[0] == '#') return {TokenKind::newline, std::min(text.find('\n'), text.size())};
  if (text.starts_with("/*")) {
    const std::size_t end = text.find("*/", 2);
    if (end == std::string_view::npos) throw Error(here, "this comment is never closed");
    return {TokenKind::newline, end + 2};
  }
  if (text[0] == '"') {
    const std::size_t end = text.find_first_of("\"\n", 1);
    if (!is_one_of("\"", text, end)) throw Error(here, "this string is not closed on its line");
    return {TokenKind::string, end + 1};
  }
  if (is_digit(text, text[0] == '.' ? 1 : 0)) return number(text);
  if (is_one_of(letters, text, 0)) return word(text);
  const auto* symbol = std::ranges::find_if(long_symbols, [&](std::string_view one) { return text.starts_with(one); });
  if (symbol != long_symbols.end()) return {TokenKind::symbol, symbol->size()};
  if (is_one_of("{}()[]<>,;:?|~=+-*/\\%^!'", text, 0)) return {TokenKind::symbol, 1};
  const std::size_t size = character_size(text);
  throw Error(here, size == 0 || text[0] == '\0' ? "this file is not UTF-8 text"
                                                 : fmt::format("`{}` has no meaning in Stan", text.substr(0, size)));
}

}  // namespace

Tokens::Tokens(std::shared_ptr<const Source> source) : source_(std::move(source)) {
  const std::string_view text = whole_text(source_).text();
  std::uint32_t at = text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  while (at < text.size()) {
    const auto [kind, size] = scan(text.substr(at), {source_, at, at + 1});
    if (kind != TokenKind::newline) tokens_.push_back({kind, at, text.substr(at, size)});
    at += size;
  }
  tokens_.push_back({TokenKind::end, tokens_.empty() ? 0 : tokens_.back().end(), {}});
}

const Token& Tokens::peek(std::size_t ahead) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }

const Token& Tokens::advance() { return peek().kind == TokenKind::end ? peek() : tokens_[next_++]; }

bool Tokens::accept(std::string_view text) { return at(text) && advance().kind != TokenKind::end; }

void Tokens::expect(std::string_view text) {
  if (!accept(text)) fail_expected(fmt::format("`{}`", text));
}

ast::Identifier Tokens::expect_name(std::string_view what) {
  if (peek().kind != TokenKind::name) fail_expected(what);
  if (peek().text.ends_with("__")) fail("Stan reserves names that end in two underscores");
  const Token& name = advance();
  return {std::string(name.text), span_from(name)};
}

Span Tokens::span_from(const Token& first) const { return {source_, first.begin, tokens_[next_ - 1].end()}; }

void Tokens::fail(std::string message) const { throw Error({source_, peek().begin, peek().end()}, std::move(message)); }

void Tokens::fail_expected(std::string_view what) const {
  fail(peek().kind == TokenKind::end ? fmt::format("expected {}, but the program ends here", what)
                                     : fmt::format("expected {}, but found `{}`", what, peek().text));
}

void Tokens::descend() {
  if (++nesting_ > max_nesting) fail(fmt::format("statements and brackets are nested more than {} deep", max_nesting));
}

}  // namespace mote::frontend::stan
