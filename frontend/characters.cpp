#include "frontend/characters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>

namespace mote::frontend {
namespace {

struct CodeRange {
  char32_t first;
  char32_t last;
};

// The Unicode blocks of spaces, punctuation and operators. Everything else beyond ASCII counts as a letter.
constexpr auto punctuation = std::to_array<CodeRange>({{0x80, 0xB1},
                                                       {0xB4, 0xB4},
                                                       {0xB6, 0xB8},
                                                       {0xBB, 0xBF},
                                                       {0xD7, 0xD7},
                                                       {0xF7, 0xF7},
                                                       {0x2000, 0x206F},
                                                       {0x2190, 0x2BFF},
                                                       {0x3000, 0x3004},
                                                       {0xFEFF, 0xFF20},
                                                       {0xFFF0, 0xFFFF}});

struct Advice {
  std::u32string_view characters;
  std::string_view text;
};

constexpr auto advice = std::to_array<Advice>({
    {U"\u00A0\u202F\u2007", "it is a non-breaking space; write a plain space"},
    {U"\u2002\u2003\u2009\u3000", "write a plain space"},
    {U"\u00AD\u200B\u200C\u200D\u200E\u200F\u2060\uFEFF", "it is invisible; delete it"},
    {U"\u2018\u2019\u201C\u201D\u201E", "write straight quotes, `\"`"},
    {U"\u2010\u2011\u2013\u2014\u2212", "write `-`"},
    {U"\u00D7\u00B7\u22C5", "write `*`"},
    {U"\u00F7", "write `/`"},
    {U"\u223C", "write `~`"},
    {U"\u2264", "write `<=`"},
    {U"\u2265", "write `>=`"},
    {U"\u2260", "write `!=`"},
    {U"\u2190", "write `=`"},
    {U"\u2192", "write `->`"},
    {U"\u221E", "write `inf`"},
    {U"&", "write `and`"},
    {U"|", "write `or`"},
    {U"!", "write `not`"},
    {U"?", "write `if c then a else b`"},
    {U"{}", "indentation makes blocks"},
    {U"\\", "a line goes on inside open brackets"},
    {U".$", "names hold letters, digits and `_`, and a pair's parts are `fst(p)` and `snd(p)`"},
});

unsigned char byte_at(std::string_view text, std::size_t i) { return static_cast<unsigned char>(text[i]); }

char32_t code_point(std::string_view character) {
  if (character.size() == 1) return byte_at(character, 0);
  char32_t code = byte_at(character, 0) & (0x7FU >> character.size());
  for (std::size_t i = 1; i < character.size(); ++i) code = (code << 6U) | (byte_at(character, i) & 0x3FU);
  return code;
}

}  // namespace

std::size_t character_size(std::string_view text) {
  if (text.empty()) return 0;
  const auto size = static_cast<std::size_t>(std::countl_one(byte_at(text, 0)));
  if (size == 0) return 1;
  if (size == 1 || size > std::min<std::size_t>(4, text.size())) return 0;
  for (std::size_t i = 1; i < size; ++i) {
    if (std::countl_one(byte_at(text, i)) != 1) return 0;
  }
  constexpr std::array<char32_t, 3> least{0x80, 0x800, 0x10000};
  const char32_t code = code_point(text.substr(0, size));
  return code < least[size - 2] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF) ? 0 : size;
}

std::size_t name_character_size(std::string_view text) {
  const std::size_t size = character_size(text);
  if (size == 0) return 0;
  if (size == 1) return text[0] == '_' || std::isalnum(byte_at(text, 0)) != 0 ? 1 : 0;
  const char32_t code = code_point(text.substr(0, size));
  const auto holds = [code](CodeRange range) { return range.first <= code && code <= range.last; };
  return std::ranges::any_of(punctuation, holds) ? 0 : size;
}

std::string stray_character_message(std::string_view text) {
  const std::string_view character = text.substr(0, character_size(text));
  if (character.empty() || character[0] == '\0') return "this is not UTF-8 text; save the file as UTF-8";
  const char32_t code = code_point(character);
  std::string message = "unexpected character";
  if (code > ' ' && code != 0x7F) message += fmt::format(" `{}`", character);
  if (code <= ' ' || code >= 0x7F) message += fmt::format(" (U+{:04X})", static_cast<unsigned>(code));
  for (const Advice& entry : advice) {
    if (entry.characters.find(code) != std::u32string_view::npos) message += fmt::format("; {}", entry.text);
  }
  return message;
}

}  // namespace mote::frontend
