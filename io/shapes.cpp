#include "io/shapes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "io/bulk.hpp"
#include "io/text.hpp"

namespace mote::io {
namespace {

std::string rank_name(std::size_t rank) {
  if (rank == 0) return "a single value";
  return rank == 1 ? "a list of values" : fmt::format("an array with {} dimensions", rank);
}

// A column of a table is a scalar if all its filled cells agree.
void collapse(Column& column) {
  const DataArray& array = column.array;
  const auto same = [&](std::size_t a, std::size_t b) {
    return array.type == Type::real ? array.reals[a] == array.reals[b] : array.integers[a] == array.integers[b];
  };
  std::size_t first = 0;
  while (first + 1 < array.size() && column.is_missing(first)) ++first;
  for (std::size_t row = first + 1; row < array.size(); ++row) {
    if (column.is_missing(row) || same(row, first)) continue;
    throw Error(column.at_line(
        array.lines[row], fmt::format("`{}` is declared as a single value, but its column has one here and another "
                                      "on line {}; declare it with a size, as in `[N]`",
                                      array.name, array.lines[first])));
  }
  column.gather({static_cast<std::int64_t>(first)});
  column.array.lines = {array.lines[first]};
  column.lengths.clear();
}

void make_ragged(Column& column) {
  const std::vector<std::int64_t>& rows = column.lengths[1];
  column.array.shape = {std::ssize(rows), rows.empty() ? 0 : std::ranges::max(rows)};
  column.array.row_starts.assign(rows.size() + 1, 0);
  std::partial_sum(rows.begin(), rows.end(), column.array.row_starts.begin() + 1);
}

void make_block(Column& column) {
  for (const std::vector<std::int64_t>& lists : column.lengths) {
    const auto odd = std::ranges::find_if(lists, [&](std::int64_t length) { return length != lists[0]; });
    if (odd != lists.end()) {
      const std::vector<std::int64_t> position = column.position(odd - lists.begin());
      const std::string& name = column.array.name;
      throw Error(
          column.at_line(column.array.lines.empty() ? column.line : column.array.lines[position[0]],
                         fmt::format("{} has {}, but {} has {}; rows of different lengths are declared as `[N, *]`",
                                     address(name, position, column.array.first_index), counted(*odd, "value"),
                                     address(name, column.position(0), column.array.first_index), lists[0])));
    }
    column.array.shape.push_back(lists.empty() ? 0 : lists[0]);
  }
}

void append_value(Column& column, const Column& part, std::size_t row, std::int64_t first_code) {
  if (part.is_missing(row)) {
    column.add_missing();
  } else if (column.array.type == Type::real) {
    column.array.reals.push_back(part.array.reals[row]);
  } else {
    column.array.integers.push_back(part.array.integers[row] + first_code);
  }
}

void interleave(std::vector<double>& matrix, const std::vector<const Column*>& parts) {
  const std::size_t rows = parts[0]->array.size();
  matrix.reserve(rows * parts.size());
  populate(matrix.data(), matrix.capacity() * sizeof(double));
  matrix.resize(rows * parts.size());
  const std::size_t blocks = parts_for(matrix.size() * sizeof(double));
  in_parallel(blocks, [&](std::size_t block) {
    for (std::size_t row = rows * block / blocks, end = rows * (block + 1) / blocks; row < end; ++row) {
      for (std::size_t i = 0; i < parts.size(); ++i) matrix[row * parts.size() + i] = parts[i]->array.reals[row];
    }
  });
}

}  // namespace

Column join_columns(const DataDeclaration& declaration, const std::vector<const Column*>& parts) {
  const Column& first = *parts[0];
  const std::size_t rows = first.array.size();
  Column column({declaration.name, declaration.kind, declaration.first_index}, first.origin);
  column.array.file = first.array.file;
  column.array.lines = first.array.lines;
  column.table_lines = first.table_lines;
  column.line = first.line;
  column.headings = declaration.columns;

  std::vector<std::int64_t> first_codes;
  for (const Column* part : parts) {
    if (part->lengths.size() != 1 || part->array.size() != rows || part->array.file != first.array.file) {
      throw Error(part->at_line(
          part->line, fmt::format("the columns of `{}` must be lists of one length in one file, and `{}` is not",
                                  declaration.name, part->array.name)));
    }
    first_codes.push_back(std::ssize(column.dictionary.texts));
    std::ranges::copy(part->dictionary.texts, std::back_inserter(column.dictionary.texts));
  }

  column.reserve(rows * parts.size());
  column.lengths = {first.lengths[0], std::vector(rows, std::ssize(parts))};
  const bool complete = std::ranges::all_of(parts, [](const Column* part) { return part->array.missing.empty(); });
  if (complete && column.kind == Kind::real) {
    interleave(column.array.reals, parts);
  } else {
    for (std::size_t row = 0; row < rows; ++row) {
      std::int64_t& width = column.lengths[1][row];
      while (declaration.ragged && width > 0 && parts[width - 1]->is_missing(row)) --width;
      for (std::int64_t i = 0; i < width; ++i) append_value(column, *parts[i], row, first_codes[i]);
    }
  }
  if (parts.size() == 1 && !declaration.ragged && declaration.sizes.size() < 2) column.lengths.pop_back();
  return column;
}

void settle_shape(const DataDeclaration& declaration, Column& column) {
  if (column.table_lines) column.array.lines = *column.table_lines;
  const std::size_t rank = declaration.sizes.size() + (declaration.ragged ? 1 : 0);
  // R writes a scalar to JSON as a list of one.
  const bool from_list = column.origin == Origin::csv || (column.origin == Origin::json && column.array.size() == 1);
  if (rank == 0 && column.lengths.size() == 1 && from_list) collapse(column);
  // An empty list does not show how deep it is.
  if (column.array.size() == 0 && column.lengths.size() < rank) column.lengths.resize(rank);

  if (column.lengths.size() != rank) {
    const bool needs_columns = column.origin == Origin::csv && rank == 2;
    throw Error(column.at_line(
        column.line,
        fmt::format("`{}` is declared as {}, but is given as {}{}", declaration.name, rank_name(rank),
                    rank_name(column.lengths.size()), needs_columns ? "; list its columns after `from`" : "")));
  }
  if (declaration.ragged && rank == 2) {
    make_ragged(column);
  } else {
    make_block(column);
  }
}

void settle_shape(Column& column) { column.lengths.size() == 2 ? make_ragged(column) : make_block(column); }

}  // namespace mote::io
