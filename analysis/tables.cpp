#include "analysis/tables.hpp"

#include <algorithm>
#include <cmath>

namespace mote::analysis {
namespace {

const Interval count = whole({0, ir::infinity});

Interval declared_range(const ir::Program& program, std::span<const DataDeclaration> declarations);

// Bounds are read against the earlier declarations only, so that two which name each other end.
Interval named_range(const ir::Program& program, std::span<const DataDeclaration> declarations,
                     const std::string& name) {
  const auto found = std::ranges::find(program.declarations, name, &DataDeclaration::name);
  if (found == program.declarations.end()) {
    // A matrix has as many columns as its declaration names.
    const auto matrix = std::ranges::find_if(program.declarations, [&](const DataDeclaration& data) {
      return data.sizes.size() == 2 && data.sizes[1].name == name && !data.columns.empty();
    });
    return matrix != program.declarations.end() ? Interval::point(static_cast<double>(matrix->columns.size())) : count;
  }
  const auto position = static_cast<std::size_t>(found - program.declarations.begin());
  return position < declarations.size() ? declared_range(program, declarations.first(position + 1))
                                        : Interval::finite();
}

Interval formula_range(const ir::Program& program, std::span<const DataDeclaration> declarations,
                       const Formula& formula) {
  if (formula.kind == Formula::Kind::number) return Interval::point(formula.number);
  if (formula.kind == Formula::Kind::name) return named_range(program, declarations, formula.name);
  return image(operator_of(formula), formula_range(program, declarations, formula.operands[0]),
               formula_range(program, declarations, formula.operands[1]));
}

// Of the last declaration.
Interval declared_range(const ir::Program& program, std::span<const DataDeclaration> declarations) {
  const DataDeclaration& declaration = declarations.back();
  Interval range = Interval::finite();
  if (declaration.kind == DataDeclaration::Kind::boolean) range = {0, 1};
  if (declaration.kind == DataDeclaration::Kind::category) range = count;
  if (const auto& bounds = declaration.bounds) {
    const auto earlier = declarations.first(declarations.size() - 1);
    range = meet(range, above(formula_range(program, earlier, bounds->low), !bounds->low_open));
    range = meet(range, below(formula_range(program, earlier, bounds->high), !bounds->high_open));
  }
  return declaration.type() == Type::real ? range : whole(range);
}

template <class Number>
Interval hull(const std::vector<Number>& values) {
  Interval range;
  for (const Number number : values) {
    const auto value = static_cast<double>(number);
    range.maybe_nan = range.maybe_nan || std::isnan(value);
    range.low = std::min(range.low, value);
    range.high = std::max(range.high, value);
  }
  return range;
}

}  // namespace

std::optional<std::size_t> known_length(const ir::Table& table) {
  if (table.reals) return table.reals->size();
  return table.integers ? std::optional(table.integers->size()) : std::nullopt;
}

double value_at(const ir::Table& table, std::size_t index) {
  return table.reals ? (*table.reals)[index] : static_cast<double>((*table.integers)[index]);
}

Interval range_of(const ir::Program& program, const ir::Table& table) {
  if (table.reals) return hull(*table.reals);
  if (table.integers) return hull(*table.integers);
  if (table.kind == ir::Table::Kind::missing) return {0, table.ring > 0 ? 1.0 : 0.0};
  if (table.kind == ir::Table::Kind::row_starts) return count;
  if (table.data < 0) return Interval::finite();
  return declared_range(program, std::span(program.declarations).first(table.data + 1));
}

Interval range_of(const ir::Program& program, const std::string& name) {
  return named_range(program, program.declarations, name);
}

Op operator_of(const Formula& formula) {
  switch (formula.kind) {
    case Formula::Kind::add: return Op::add;
    case Formula::Kind::subtract: return Op::subtract;
    case Formula::Kind::multiply: return Op::multiply;
    case Formula::Kind::divide: return Op::divide;
    default: return Op::floor_divide;
  }
}

}  // namespace mote::analysis
