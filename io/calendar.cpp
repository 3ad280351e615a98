#include "io/calendar.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "io/dates.hpp"
#include "io/text.hpp"

namespace mote::io {
namespace {

constexpr std::uint64_t most_absent_rows = 10'000'000;
constexpr std::int64_t most_absent_values = 200'000'000;

// For each row of the regular table, the row that was given for it, or -1.
std::vector<std::int64_t> regular_rows(const Column& key, std::uint64_t step) {
  const std::vector<std::int64_t>& values = key.array.integers;
  const auto text = [&](std::size_t i) {
    return key.kind == Kind::date ? date_text(values[i]) : std::to_string(values[i]);
  };
  const auto cite = [&](std::size_t i) {
    return key.line_of(i) == 0 ? text(i) : fmt::format("{} on line {}", text(i), key.line_of(i));
  };
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (key.is_missing(i)) throw key.fault(i, "is missing, so its row has no place in the order");
  }
  std::vector<std::int64_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int64_t i) { return values[i]; });

  std::vector<std::int64_t> rows;
  std::uint64_t absent = 0;
  for (const std::int64_t row : order) {
    if (!rows.empty()) {
      const std::int64_t previous = rows.back();
      const std::uint64_t gap = static_cast<std::uint64_t>(values[row]) - static_cast<std::uint64_t>(values[previous]);
      if (gap == 0) throw key.fault(row, fmt::format("repeats {}", cite(previous)));
      if (gap % step != 0) {
        throw key.fault(row,
                        fmt::format("is {}, which is off the step of {} from {}", text(row), step, cite(previous)));
      }
      const std::uint64_t skipped = gap / step - 1;
      if (skipped > most_absent_rows - absent) {
        throw key.fault(row, fmt::format("is {}, so far after {} that the absent rows pass the limit of {}", text(row),
                                         cite(previous), most_absent_rows));
      }
      absent += skipped;
      rows.insert(rows.end(), skipped, -1);
    }
    rows.push_back(row);
  }
  return rows;
}

void take_rows(Column& column, const std::vector<std::int64_t>& rows) {
  DataArray& array = column.array;
  const bool ragged = !array.row_starts.empty();
  const std::int64_t absent_width = ragged ? 0 : column.row_start(1);
  if (absent_width * (std::ssize(rows) - array.shape[0]) > most_absent_values) {
    throw Error(column.at_line(column.line, fmt::format("the absent rows of `{}` pass the limit of {} missing values",
                                                        array.name, most_absent_values)));
  }
  std::vector<std::int64_t> indices;
  std::vector<std::int64_t> row_starts{0};
  std::vector<std::uint32_t> lines;
  for (const std::int64_t row : rows) {
    if (row < 0) {
      indices.insert(indices.end(), absent_width, -1);
    } else {
      for (std::int64_t i = column.row_start(row), end = column.row_start(row + 1); i < end; ++i) indices.push_back(i);
    }
    if (ragged) row_starts.push_back(std::ssize(indices));
    if (!array.lines.empty()) lines.push_back(row < 0 ? 0 : array.lines[row]);
  }
  column.gather(indices);
  array.shape[0] = std::ssize(rows);
  array.lines = std::move(lines);
  if (ragged) array.row_starts = std::move(row_starts);
}

bool same_formula(const Formula& a, const Formula& b) {
  return a.kind == b.kind && a.name == b.name && a.number == b.number &&
         std::ranges::equal(a.operands, b.operands, same_formula);
}

}  // namespace

void regularise(const std::vector<const DataDeclaration*>& declarations, std::vector<Column>& columns,
                std::size_t key) {
  const DataDeclaration& declaration = *declarations[key];
  const std::int64_t step = declaration.every.value_or(0);
  Column& order = columns[key];
  if (step <= 0 || order.array.shape.size() != 1 || (order.kind != Kind::integer && order.kind != Kind::date)) {
    throw Error(declaration.span, "`every` needs a positive step and a list of dates or integers");
  }
  const std::int64_t given = order.array.shape[0];
  const bool was_sorted = std::ranges::is_sorted(order.array.integers);
  const std::vector<std::int64_t> rows = regular_rows(order, step);
  if (was_sorted && std::ssize(rows) == given) return;

  const auto is_key_size = [&](const Formula& size) { return same_formula(size, declaration.sizes[0]); };
  for (std::size_t i = 0; i < columns.size(); ++i) {
    Column& column = columns[i];
    const std::vector<Formula>& sizes = declarations[i]->sizes;
    if (sizes.empty()) continue;
    const bool same_source = column.origin == order.origin && column.array.file == order.array.file;
    const bool in_table = same_source && (column.origin == Origin::csv || is_key_size(sizes[0]));
    if (!was_sorted && std::any_of(sizes.begin() + (in_table ? 1 : 0), sizes.end(), is_key_size) &&
        sizes[0].kind != Formula::Kind::number) {
      throw Error(column.at_line(
          column.line, fmt::format("`{}` is out of order, and `{}` runs along it without being a column of its "
                                   "table, so its order is ambiguous; sort the rows by `{}`",
                                   declaration.name, column.array.name, declaration.name)));
    }
    if (!in_table) continue;
    if (column.array.shape[0] != given) {
      throw Error(
          column.at_line(column.line, fmt::format("`{}` has {}, but `{}` has {}", column.array.name,
                                                  counted(column.array.shape[0], "row"), declaration.name, given)));
    }
    take_rows(column, rows);
  }
  order.array.missing.clear();
  for (std::size_t row = 1; row < rows.size(); ++row) order.array.integers[row] = order.array.integers[row - 1] + step;
}

}  // namespace mote::io
