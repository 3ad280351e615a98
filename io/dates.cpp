#include "io/dates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <span>

#include "io/text.hpp"

namespace mote::io {
namespace {

constexpr std::array certain_formats{"%Y-%m-%d", "%Y/%m/%d",  "%Y.%m.%d", "%d %b %Y", "%d-%b-%Y",
                                     "%d-%b-%y", "%b %d, %Y", "%b %d %Y", "%d %b %y"};
constexpr std::array day_first_formats{"%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y", "%d.%m.%y"};
constexpr std::array month_first_formats{"%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y", "%m/%d/%y", "%m.%d.%y"};
constexpr std::array compact_format{"%Y%m%d"};

// Exports often add a time of midnight to a date.
bool is_midnight(std::string_view time) {
  if (!time.starts_with(' ') && !time.starts_with('T')) return time.empty();
  return time.find(':') != std::string_view::npos && time.find_first_not_of("0:.+Z", 1) == std::string_view::npos;
}

std::optional<std::int64_t> parse_date(const std::string& text, std::span<const char* const> formats) {
  namespace chrono = std::chrono;
  for (const char* format : formats) {
    std::tm parts{};
    const char* rest = strptime(text.c_str(), format, &parts);
    // strptime takes a year of any length for %Y, and the 31st of any month.
    const int year = parts.tm_year + 1900;
    const chrono::year_month_day date = chrono::year(year) / (parts.tm_mon + 1) / parts.tm_mday;
    if (rest != nullptr && is_midnight(rest) && year >= 1000 && date.ok()) {
      return chrono::sys_days(date).time_since_epoch().count();
    }
  }
  return std::nullopt;
}

struct Readings {
  std::optional<std::int64_t> day_first;
  std::optional<std::int64_t> month_first;
};

Readings readings_of(const std::string& text) {
  constexpr std::size_t compact_length = 8;
  std::optional<std::int64_t> certain = parse_date(text, certain_formats);
  if (!certain && text.size() == compact_length) certain = parse_date(text, compact_format);
  if (certain) return {certain, certain};
  return {parse_date(text, day_first_formats), parse_date(text, month_first_formats)};
}

}  // namespace

void resolve_dates(Column& column) {
  std::vector<Readings> readings(column.dictionary.texts.size());
  std::ranges::transform(column.dictionary.texts, readings.begin(), readings_of);
  std::vector<std::int64_t>& values = column.array.integers;
  const auto text = [&](std::size_t index) { return cited(column.dictionary.texts[values[index]]); };

  std::optional<std::size_t> day_first;
  std::optional<std::size_t> month_first;
  std::optional<std::size_t> ambiguous;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (column.is_missing(i)) continue;
    const Readings& reading = readings[values[i]];
    if (!reading.day_first && !reading.month_first) {
      throw column.fault(i, fmt::format("must be a date such as 2024-01-31, but is {}", text(i)));
    }
    if (!reading.month_first) day_first = i;
    if (!reading.day_first) month_first = i;
    if (!ambiguous && reading.day_first != reading.month_first) ambiguous = i;
    if (day_first && month_first) {
      throw column.fault(i, fmt::format("is {}, but {} has the day and the month in the other order", text(i),
                                        text(std::min(*day_first, *month_first))));
    }
  }
  if (ambiguous && !day_first && !month_first) {
    throw column.fault(*ambiguous, fmt::format("is {}, which is ambiguous: the dates read both day-first and "
                                               "month-first; write them like 2024-01-31",
                                               text(*ambiguous)));
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (column.is_missing(i)) continue;
    const Readings& reading = readings[values[i]];
    values[i] = (month_first ? reading.month_first : reading.day_first).value_or(0);
  }
}

std::string date_text(std::int64_t days) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

}  // namespace mote::io
