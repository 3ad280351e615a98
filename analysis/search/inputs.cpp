#include "analysis/search/inputs.hpp"

#include <algorithm>

#include "analysis/tables.hpp"

namespace mote::analysis {
namespace {

const double* value_in(const Assignment& values, const Input& input) {
  const auto found = values.find(input);
  return found != values.end() ? &found->second : nullptr;
}

bool mentions(const Formula& formula, const std::string& name) {
  return formula.name == name ||
         std::ranges::any_of(formula.operands, [&](const Formula& part) { return mentions(part, name); });
}

bool is_a_size(const ir::Program& program, const std::string& name) {
  return std::ranges::any_of(program.declarations, [&](const DataDeclaration& declaration) {
    return std::ranges::any_of(declaration.sizes, [&](const Formula& size) { return mentions(size, name); });
  });
}

// Stan's integers have 32 bits, and values near those ends make witnesses that no one can run.
Interval without_machine_limits(Interval range) {
  if (range.low == INT32_MIN) range.low = -ir::infinity;
  if (range.high == INT32_MAX) range.high = ir::infinity;
  return range;
}

}  // namespace

const double* Inputs::find(const Input& input) const { return value_in(values_, input); }

const double* Inputs::pinned(const Input& input) const { return value_in(pinned_, input); }

double Inputs::keep(Input input, double value) {
  const auto [entry, added] = values_.emplace(std::move(input), value);
  if (added) order_.push_back(entry);
  return entry->second;
}

void Inputs::return_to(std::size_t moment) {
  for (; order_.size() > moment; order_.pop_back()) values_.erase(order_.back());
  if (invalid_from_ > moment) invalid_from_ = SIZE_MAX;
}

double Inputs::keep_within(Input input, const Interval& range, bool whole, bool is_size) {
  const double* given = pinned(input);
  double value = 0;
  if (given != nullptr) {
    value = *given;
  } else if (is_size) {
    value = chooser_.size(range, empty_arrays_);
  } else if (whole) {
    value = chooser_.integer(without_machine_limits(range));
  } else {
    // Unlike a draw, data can sit on a closed bound or at zero.
    const std::array edges{range.low, range.high, 0.0};
    value = edges.at(chooser_.below(edges.size()));
    if (!range.contains(value) || chooser_.chance(0.7)) value = chooser_.real(range);
  }
  keep(std::move(input), value);
  if (!range.contains(value)) invalid_from_ = std::min(invalid_from_, order_.size());
  return value;
}

double Inputs::size(int id) {
  Input input{Input::Source::size, id, {}};
  if (const double* known = find(input)) return *known;
  const std::string& name = flow_.program.sizes[id];
  const auto declaration = std::ranges::find(flow_.program.declarations, name, &DataDeclaration::name);
  const Interval range =
      declaration != flow_.program.declarations.end() ? declared(*declaration) : range_of(flow_.program, name);
  return keep_within(std::move(input), meet(range, {0, ir::infinity}), true, true);
}

double Inputs::named(const std::string& name) {
  const ir::Program& program = flow_.program;
  if (const auto size_name = std::ranges::find(program.sizes, name); size_name != program.sizes.end()) {
    return size(static_cast<int>(size_name - program.sizes.begin()));
  }
  const auto declaration = std::ranges::find(program.declarations, name, &DataDeclaration::name);
  if (declaration != program.declarations.end()) {
    return datum({Input::Source::datum, static_cast<int>(declaration - program.declarations.begin()), {0}});
  }
  constexpr double roomy = 1000;
  return roomy;
}

double Inputs::evaluate(const Formula& formula) {
  if (formula.kind == Formula::Kind::number) return formula.number;
  if (formula.kind == Formula::Kind::name) return named(formula.name);
  const double left = evaluate(formula.operands[0]);
  return apply(operator_of(formula), left, evaluate(formula.operands[1]));
}

Interval Inputs::declared(const DataDeclaration& declaration) {
  Interval range = declaration.kind == DataDeclaration::Kind::boolean ? Interval{0, 1} : Interval::finite();
  // Bounds that name each other would otherwise never end.
  if (nesting_ > static_cast<int>(flow_.program.declarations.size())) return range;
  ++nesting_;
  if (declaration.kind == DataDeclaration::Kind::category) range = {0, named(declaration.label_count) - 1};
  if (const auto& bounds = declaration.bounds) {
    range = meet(range, {evaluate(bounds->low), evaluate(bounds->high), false, bounds->low_open, bounds->high_open});
  }
  --nesting_;
  return range;
}

double Inputs::datum(const Input& input) {
  if (const double* known = find(input)) return *known;
  if (input.source == Input::Source::unnamed) return keep_within(input, Interval::finite(), false, false);
  const DataDeclaration& declaration = flow_.program.declarations[input.id];
  const bool is_size = declaration.sizes.empty() && is_a_size(flow_.program, declaration.name);
  const Interval range = meet(declared(declaration), {is_size ? 0 : -ir::infinity, ir::infinity});
  return keep_within(input, range, declaration.type() != Type::real, is_size);
}

double Inputs::row_start(const Input& input) {
  if (const double* known = find(input)) return *known;
  double start = 0;
  for (std::int64_t row = 0; row <= input.indices[0]; ++row) {
    const Input next{input.source, input.id, {row}};
    const double* given = pinned(next);
    const double length = row == 0 ? 0 : chooser_.size(Interval::finite(), empty_arrays_);
    start = keep(next, given != nullptr && row > 0 ? std::max(*given, start) : start + length);
  }
  return start;
}

double Inputs::element(int table, std::int64_t index) {
  if (flow_.program.tables[table].kind == ir::Table::Kind::missing) return 0;
  const Input input = element_input(flow_.program, table, index);
  return input.source == Input::Source::row_start ? row_start(input) : datum(input);
}

}  // namespace mote::analysis
