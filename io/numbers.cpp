#include "io/numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>

#include "io/text.hpp"

namespace mote::io {
namespace {

template <typename Number>
std::optional<Number> plain(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, fault] = std::from_chars(text.data(), end, value);
  return fault == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const auto count = std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; }) - text.begin();
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

bool remove_thousands_mark(std::string_view& text, Notation notation) {
  static constexpr std::array<std::string_view, 6> marks{" ", "'", "\u2019", "\u00A0", "\u202F", "\u2009"};
  const char other = notation.other_mark();
  if (notation.grouped && remove_prefix(text, {&other, 1})) return true;
  return std::ranges::any_of(marks, [&](std::string_view mark) { return remove_prefix(text, mark); });
}

// The same number as from_chars wants it, or text that it refuses.
std::string respelt(std::string_view text, Notation notation) {
  text = trimmed(text);
  if (spells(text, "true")) return "1";
  if (spells(text, "false")) return "0";

  std::string result;
  if (remove_prefix(text, "-") || remove_prefix(text, "\u2212")) {
    result = "-";
  } else if (remove_prefix(text, "+") && text.starts_with('-')) {
    return {};
  }
  const std::string_view leading = take_digits(text);
  result += leading;
  const bool may_group = !leading.empty() && leading.size() <= 3 && leading[0] != '0';
  while (may_group && !text.starts_with(notation.decimal_mark) && remove_thousands_mark(text, notation)) {
    const std::string_view group = take_digits(text);
    if (group.size() != 3) return {};
    result += group;
  }
  if (text.find(notation.other_mark()) != std::string_view::npos) return {};
  result += text;
  std::ranges::replace(result, ',', '.');
  return result;
}

template <typename Number>
std::optional<Number> parse(std::string_view text, Notation notation) {
  std::optional<Number> value;
  if (notation.decimal_mark == '.' || text.find('.') == std::string_view::npos) value = plain<Number>(text);
  if (!value) value = plain<Number>(respelt(text, notation));
  return value && !std::isnan(*value) ? value : std::nullopt;
}

template <typename Number>
std::optional<std::int64_t> whole(std::optional<Number> value) {
  constexpr Number limit = 0x1p63;
  if (!value || *value != std::trunc(*value) || *value < -limit || *value >= limit) return std::nullopt;
  return static_cast<std::int64_t>(*value);
}

}  // namespace

bool means_missing(std::string_view text, bool among_labels) {
  static constexpr std::array<std::string_view, 7> labels{"", "NA", "NaN", "null", "NULL", "N/A", "#N/A"};
  static constexpr std::array<std::string_view, 8> words{"", "na", "nan", "-nan", "null", "n/a", "#n/a", "<na>"};
  text = trimmed(text);
  if (among_labels) return std::ranges::find(labels, text) != labels.end();
  return std::ranges::any_of(words, [&](std::string_view word) { return spells(text, word); });
}

std::optional<double> parse_real(std::string_view text, Notation notation) { return parse<double>(text, notation); }

std::optional<std::int64_t> parse_integer(std::string_view text, Notation notation) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  if (const auto value = plain<std::int64_t>(text)) return value;
  const std::optional<double> value = parse<double>(text, notation);
  return value && std::abs(*value) >= 0x1p52 ? whole(parse<long double>(text, notation)) : whole(value);
}

std::optional<bool> parse_boolean(std::string_view text, Notation notation) {
  if (const auto value = parse_integer(text, notation)) {
    return *value == 0 || *value == 1 ? std::optional(*value == 1) : std::nullopt;
  }
  text = trimmed(text);
  if (spells(text, "yes") || spells(text, "y") || spells(text, "t")) return true;
  if (spells(text, "no") || spells(text, "n") || spells(text, "f")) return false;
  return std::nullopt;
}

std::optional<char> decimal_mark_of(std::string_view text) {
  const bool point = parse_real(text, {.decimal_mark = '.', .grouped = true}).has_value();
  const bool comma = parse_real(text, {.decimal_mark = ',', .grouped = true}).has_value();
  if (point == comma) return std::nullopt;
  return point ? '.' : ',';
}

}  // namespace mote::io
