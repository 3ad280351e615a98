// Numbers, truth values and missing values as people and spreadsheets write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace mote::io {

struct Notation {
  char decimal_mark = '.';
  // Whether the other of '.' and ',' may stand between thousands. That is safe only where the decimal mark is certain.
  bool grouped = false;

  [[nodiscard]] char other_mark() const { return decimal_mark == '.' ? ',' : '.'; }
};

// An empty cell, `NA`, `NaN`, `null` or `N/A`. Where labels are expected, letter case counts: `Na` is a label.
bool means_missing(std::string_view text, bool among_labels);

// These take `true` and `false` as 1 and 0, and give nothing for text that is not such a value.
std::optional<double> parse_real(std::string_view text, Notation notation);
// Exact over all 64 bits, also from `3.0` and `1e18`.
std::optional<std::int64_t> parse_integer(std::string_view text, Notation notation);
// Also takes 0, 1, `yes`, `no` and the words' initials.
std::optional<bool> parse_boolean(std::string_view text, Notation notation);

// The decimal mark, if `text` is a number under that one alone: `1,5` and `1,234.5` show it, and `1,234` does not.
std::optional<char> decimal_mark_of(std::string_view text);

}  // namespace mote::io
