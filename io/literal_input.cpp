#include "io/literal_input.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "diagnostics/wording.hpp"
#include "io/json_input.hpp"
#include "io/text.hpp"

namespace mote::io {
namespace {

Column empty_column(const DataDeclaration& declaration, Origin origin) {
  Column column({declaration.name, declaration.kind, declaration.first_index}, origin);
  column.span = declaration.span;
  return column;
}

std::string cell_text(double value) { return std::isnan(value) ? "NA" : number_text(value); }
std::string cell_text(std::int64_t value) { return std::to_string(value); }
std::string_view cell_text(const std::string& value) { return value; }

void add_literal(Column& column, Nesting& nesting, const DataLiteral& literal) {
  const bool is_list = literal.kind == DataLiteral::Kind::list;
  if (!(is_list ? nesting.open() : nesting.value())) {
    throw Error(literal.span, fmt::format("`{}` {}", column.array.name, Nesting::refusal));
  }
  if (is_list) {
    for (const DataLiteral& item : literal.items) add_literal(column, nesting, item);
    nesting.close();
  } else if (literal.kind == DataLiteral::Kind::missing) {
    column.add_missing();
  } else {
    const std::string cell =
        literal.kind == DataLiteral::Kind::real ? cell_text(literal.real) : cell_text(literal.integer);
    if (!column.add(cell)) {
      throw Error(literal.span,
                  fmt::format("{} {}", address(column.array.name, nesting.position(), column.array.first_index),
                              column.refusal(cell)));
    }
  }
}

// The indices of the item at `index` among lists of these lengths.
std::vector<std::int64_t> position_in(const std::vector<std::vector<std::int64_t>>& lengths, std::int64_t index) {
  std::vector<std::int64_t> position(lengths.size());
  for (std::size_t level = lengths.size(); level-- > 0;) {
    std::int64_t list = 0;
    for (; index >= lengths[level][list]; ++list) index -= lengths[level][list];
    position[level] = std::exchange(index, list);
  }
  return position;
}

template <typename Item>
void add_items(Column& column, const std::vector<Item>& items) {
  for (const Item& item : items) {
    if constexpr (std::is_same_v<Item, double>) {
      if (column.kind == Kind::real && !std::isnan(item)) {
        column.array.reals.push_back(item);
        continue;
      }
    }
    if (column.add(cell_text(item))) continue;
    const std::string element =
        address(column.array.name, position_in(column.lengths, &item - items.data()), column.array.first_index);
    throw Error(column.at_line(0, fmt::format("{} {}", element, column.refusal(cell_text(item)))));
  }
}

}  // namespace

Column read_literal(const DataDeclaration& declaration, const DataLiteral& literal) {
  Column column = empty_column(declaration, Origin::defaulted);
  Nesting nesting;
  add_literal(column, nesting, literal);
  column.lengths = nesting.lengths();
  return column;
}

Column read_override(const DataDeclaration& declaration, const std::string& text) {
  Column column = empty_column(declaration, Origin::overridden);
  const std::string_view value = trimmed(text);
  // An unset shell variable must not pass for a missing value.
  if (value.empty())
    throw Error(column.at_line(0, fmt::format("`{}` is set to nothing; write NA if it is missing", declaration.name)));
  if (!value.starts_with('[') && !value.starts_with('"'))
    return read_override(declaration, Values(std::vector{text}, {}));

  const Request request{declaration.name, declaration.kind, declaration.first_index};
  try {
    Column read =
        std::move(read_json("", fmt::format("{{\"{}\": {}}}", request.name, value), {request}).columns.at(request));
    column.array = std::move(read.array);
    column.array.lines.clear();
    column.dictionary = std::move(read.dictionary);
    column.lengths = std::move(read.lengths);
  } catch (const Error& error) {
    throw Error(column.at_line(
        0, fmt::format("cannot set `{}` to {}: {}", request.name, cited(value), error.diagnostic().message)));
  }
  return column;
}

Column read_override(const DataDeclaration& declaration, const Values& values) {
  Column column = empty_column(declaration, Origin::overridden);
  column.lengths = values.lengths();
  std::visit([&](const auto& items) { add_items(column, items); }, values.items());
  return column;
}

}  // namespace mote::io
