#include "io/sizes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "diagnostics/wording.hpp"
#include "io/text.hpp"

namespace mote::io {
namespace {

// Below an empty list no length can be seen.
bool is_hidden(const Column& column, std::size_t axis) {
  return column.lengths[axis].empty() && column.headings.empty();
}

std::string_view item_name(const Column& column, std::size_t axis) {
  if (axis > 0) return column.array.shape.size() == 2 ? "column" : "inner item";
  return column.array.shape.size() == 1 && column.origin != Origin::csv ? "value" : "row";
}

}  // namespace

void Sizes::add_scalar(const Column& column) {
  known_.insert({column.array.name, {column.array.at(0), &column, true}});
}

void Sizes::set_label_count(const std::string& name, std::size_t count, const Column& column) {
  const auto value = static_cast<double>(count);
  const Known& known = known_.insert({name, {value, &column, false}}).first->second;
  if (known.value == value) return;
  throw Error(column.at_line(column.line, fmt::format("`{}` has {}, but {} is {}", column.array.name,
                                                      counted(count, "label"), name, number_text(known.value))));
}

void Sizes::learn(const DataDeclaration& declaration, const Column& column) {
  for (std::size_t axis = 0; axis < declaration.sizes.size() && !is_hidden(column, axis); ++axis) {
    const Formula& size = declaration.sizes[axis];
    if (size.kind != Formula::Kind::name) continue;
    known_.insert({size.name, {static_cast<double>(column.array.shape[axis]), &column, false}});
  }
}

void Sizes::check_shape(const DataDeclaration& declaration, Column& column) {
  for (std::size_t axis = 0; axis < declaration.sizes.size(); ++axis) {
    const Formula& size = declaration.sizes[axis];
    if (size.kind == Formula::Kind::name) known_.insert({size.name, {0, &column, false}});
    const double wanted = evaluate(size, declaration);
    std::int64_t& length = column.array.shape[axis];
    if (is_hidden(column, axis) && wanted >= 0 && wanted < 0x1p53) length = static_cast<std::int64_t>(wanted);
    if (static_cast<double>(length) == wanted) continue;
    throw Error(
        column.at_line(column.line, fmt::format("`{}` has {}, but {}", declaration.name,
                                                counted(length, item_name(column, axis)), explain(size, wanted))));
  }
}

void Sizes::check_bounds(const DataDeclaration& declaration, const Column& column) const {
  if (!declaration.bounds) return;
  const DataBounds& bounds = *declaration.bounds;
  // Long doubles compare every integer with every double exactly.
  const long double low = evaluate(bounds.low, declaration);
  const long double high = evaluate(bounds.high, declaration);
  const DataArray& array = column.array;
  const bool real = array.type == Type::real;
  for (std::size_t i = 0; i < array.size(); ++i) {
    const long double value = real ? array.reals[i] : static_cast<long double>(array.integers[i]);
    const bool inside =
        (bounds.low_open ? value > low : value >= low) && (bounds.high_open ? value < high : value <= high);
    if (inside || column.is_missing(i)) continue;
    throw column.fault(i, fmt::format("must lie in {}{}, {}{}, but is {}", bounds.low_open ? '(' : '[',
                                      number_text(static_cast<double>(low)), number_text(static_cast<double>(high)),
                                      bounds.high_open ? ')' : ']',
                                      real ? number_text(array.reals[i]) : std::to_string(array.integers[i])));
  }
}

void Sizes::check_stated(const FileContents::Unused& stated, const std::string& file) const {
  const auto found = known_.find(stated.name);
  if (!stated.integer || found == known_.end()) return;
  const Known& known = found->second;
  const DataArray& array = known.source->array;
  const bool has_absent_rows = std::ranges::find(array.lines, 0U) != array.lines.end();
  if (array.file != file || has_absent_rows || known.value == static_cast<double>(*stated.integer)) return;
  throw Error(in_file(file, stated.line,
                      fmt::format("{} is given as {}, but `{}` makes it {}", stated.name, *stated.integer, array.name,
                                  number_text(known.value))));
}

std::map<std::string, std::int64_t> Sizes::settled() const {
  std::map<std::string, std::int64_t> sizes;
  for (const auto& [name, known] : known_) {
    if (!known.is_scalar) sizes.emplace(name, static_cast<std::int64_t>(known.value));
  }
  return sizes;
}

double evaluate(const Formula& formula, const std::function<double(const std::string&)>& value_of) {
  const auto operand = [&](std::size_t i) { return evaluate(formula.operands.at(i), value_of); };
  switch (formula.kind) {
    case Formula::Kind::number: return formula.number;
    case Formula::Kind::add: return operand(0) + operand(1);
    case Formula::Kind::subtract: return operand(0) - operand(1);
    case Formula::Kind::multiply: return operand(0) * operand(1);
    case Formula::Kind::divide: return operand(0) / operand(1);
    case Formula::Kind::floor_divide: return std::floor(operand(0) / operand(1));
    case Formula::Kind::name: break;
  }
  return value_of(formula.name);
}

double Sizes::evaluate(const Formula& formula, const DataDeclaration& declaration) const {
  return io::evaluate(formula, [&](const std::string& name) { return value_of(name, declaration); });
}

double Sizes::value_of(const std::string& name, const DataDeclaration& declaration) const {
  const auto found = known_.find(name);
  if (found == known_.end()) {
    throw Error(declaration.span,
                fmt::format("the declaration of `{}` needs `{}`, which is neither scalar data nor the "
                            "whole size of an array",
                            declaration.name, name));
  }
  const Known& known = found->second;
  if (known.is_scalar && known.source->is_missing(0)) {
    throw known.source->fault(0, fmt::format("is missing, but the declaration of `{}` needs it", declaration.name));
  }
  return known.value;
}

std::string Sizes::explain(const Formula& size, double value) const {
  if (size.kind != Formula::Kind::name) return fmt::format("is declared with {}", number_text(value));
  const Known& known = known_.at(size.name);
  const std::string text = fmt::format("{} is {}", size.name, number_text(value));
  return known.is_scalar ? text : fmt::format("{}, from `{}`", text, known.source->array.name);
}

}  // namespace mote::io
