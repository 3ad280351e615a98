#include "io/csv_plain.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

namespace mote::io {
namespace {

// Returns the end of the number that it added, or null.
const char* add_number(const char* start, const char* end, char decimal_mark, Column& column) {
  if (column.kind == Kind::integer) {
    std::int64_t value = 0;
    const auto [stop, fault] = std::from_chars(start, end, value);
    if (fault != std::errc()) return nullptr;
    column.array.integers.push_back(value);
    return stop;
  }
  if (column.kind != Kind::real) return nullptr;
  // Signs are often random, so they are applied without a branch.
  const auto negative = static_cast<std::uint64_t>(*start == '-');
  const fast_float::parse_options options(fast_float::general, decimal_mark);
  double size = 0;
  const auto [stop, fault] = fast_float::from_chars_advanced(start + negative, end, size, options);
  if (fault != std::errc() || !std::isfinite(size) || std::signbit(size)) return nullptr;
  column.array.reals.push_back(std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | negative << 63U));
  return stop;
}

}  // namespace

std::size_t add_plain_row(std::string_view text, const CsvHeader& header, char decimal_mark,
                          std::vector<Column>& columns) {
  const char separator = header.separator;
  const char* const end = text.data() + text.size();
  const char* at = text.data();
  const std::size_t wanted = columns.size();
  const std::size_t cells = header.names.size();
  std::size_t added = 0;
  for (std::size_t cell = 0; at != end && decimal_mark != separator; ++at) {
    if (added < wanted && header.matches[added].cell == cell) {
      at = add_number(at, end, decimal_mark, columns[added]);
      if (at == nullptr) break;
      ++added;
    } else {
      at = std::find_if(at, end, [&](char c) { return c == separator || c == '"' || c == '\r' || c == '\n'; });
    }
    if (++cell == cells) {
      if (at != end && *at == '\r') ++at;
      if (at == end || *at != '\n' || added < wanted) break;
      return at + 1 - text.data();
    }
    if (at == end || *at != separator) break;
  }
  for (std::size_t i = 0; i < added; ++i) {
    DataArray& array = columns[i].array;
    array.type == Type::real ? array.reals.pop_back() : array.integers.pop_back();
  }
  return 0;
}

}  // namespace mote::io
