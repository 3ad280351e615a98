#include "io/text.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

namespace mote::io {
namespace {

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

std::optional<std::string> mapped(std::string_view text, int options) {
  utf8proc_uint8_t* result = nullptr;
  const auto all = static_cast<utf8proc_option_t>(options | UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_STRIPCC);
  const utf8proc_ssize_t length = utf8proc_map(bytes_of(text), std::ssize(text), &result, all);
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(result, &std::free);
  if (length < 0) return std::nullopt;
  return std::string(trimmed({reinterpret_cast<const char*>(result), static_cast<std::size_t>(length)}));
}

// Removes the first code point of `text` and returns it, or removes a stray byte and returns -1.
utf8proc_int32_t take_code_point(std::string_view& text) {
  utf8proc_int32_t code = -1;
  text.remove_prefix(std::max<utf8proc_ssize_t>(utf8proc_iterate(bytes_of(text), std::ssize(text), &code), 1));
  return code;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  static constexpr std::array<std::string_view, 7> spaces{" ", "\t", "\r", "\n", "\u00A0", "\u200B", "\u3000"};
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : spaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::optional<std::string> normalised(std::string_view text) { return mapped(text, 0); }

std::string folded(std::string_view text) {
  return mapped(text, UTF8PROC_CASEFOLD | UTF8PROC_COMPAT | UTF8PROC_IGNORE).value_or(std::string(text));
}

bool spells(std::string_view text, std::string_view word) {
  return std::ranges::equal(text, word, {}, [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view before = text;
    const utf8proc_int32_t code = take_code_point(text);
    const bool safe = code >= 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC;
    result += safe ? before.substr(0, before.size() - text.size()) : "\uFFFD";
  }
  return result;
}

std::string cited(std::string_view text) {
  constexpr int longest = 60;
  std::string_view rest = text;
  for (int i = 0; i < longest && !rest.empty(); ++i) take_code_point(rest);
  return fmt::format("`{}{}`", printable(text.substr(0, text.size() - rest.size())), rest.empty() ? "" : "...");
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += utf8proc_charwidth(take_code_point(text));
  return width;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace mote::io
