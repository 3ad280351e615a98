#include "analysis/solver/problem.hpp"

#include <cmath>

namespace mote::analysis {

Expr Term::number() const {
  return value.is_bool() ? choose(value, value.ctx().real_val(1), value.ctx().real_val(0)) : value;
}

Term choose(const Expr& condition, const Term& then, const Term& otherwise) {
  return {choose(condition, then.value, otherwise.value), choose(condition, then.nan, otherwise.nan),
          choose(condition, then.above, otherwise.above), choose(condition, then.below, otherwise.below)};
}

Expr identical(const Term& a, const Term& b) {
  const auto same = [](const Expr& x, const Expr& y) { return z3::eq(x, y) ? x.ctx().bool_val(true) : x == y; };
  const Expr values = a.value.is_bool() && b.value.is_bool() ? same(a.value, b.value) : same(a.number(), b.number());
  return both(both(same(a.nan, b.nan), both(same(a.above, b.above), same(a.below, b.below))),
              given(a.finite(), values));
}

Expr Problem::boolean() {
  z3::context& context = solver_.context();
  return context.constant(context.int_symbol(symbols_++), context.bool_sort());
}

Expr Problem::real() {
  z3::context& context = solver_.context();
  return context.constant(context.int_symbol(symbols_++), context.real_sort());
}

Expr Problem::integer() {
  z3::context& context = solver_.context();
  Expr symbol = z3::to_real(context.constant(context.int_symbol(symbols_++), context.int_sort()));
  integers_.push_back(symbol);
  return symbol;
}

Term Problem::constant(double value) {
  return {number(std::isfinite(value) ? value : 0), truth(std::isnan(value)), truth(value == ir::infinity),
          truth(value == -ir::infinity)};
}

Expr Problem::within(const Term& term, const Interval& range) {
  Expr inside = truth(range.has_numbers() && range.low < ir::infinity && range.high > -ir::infinity);
  const Expr value = term.number();
  if (std::isfinite(range.low)) {
    inside = both(inside, range.low_open ? value > number(range.low) : value >= number(range.low));
  }
  if (std::isfinite(range.high)) {
    inside = both(inside, range.high_open ? value < number(range.high) : value <= number(range.high));
  }
  const Expr flags = both(given(term.above, truth(range.contains(ir::infinity))),
                          given(term.below, truth(range.contains(-ir::infinity))));
  return both(both(given(term.nan, truth(range.maybe_nan)), flags), given(term.finite(), inside));
}

void Problem::require(const Expr& fact) {
  refuted_ = refuted_ || fact.is_false();
  if (!fact.is_true()) linear_.push_back(fact);
}

void Problem::define(const Term& symbol, const Expr& guard, const Term& value) {
  // A flag that the symbol lacks is one that intervals rule out wherever the value matters.
  const auto kept = [](const Expr& own, const Expr& other) { return own.is_false() ? own : other; };
  const Term masked{value.value, kept(symbol.nan, value.nan), kept(symbol.above, value.above),
                    kept(symbol.below, value.below)};
  require(given(guard, identical(symbol, masked)));
  if (!symbol.value.is_bool()) rules_.emplace(symbol.value.id(), Rule{Rule::Kind::guarded, guard, value.number()});
}

void Problem::continuous(const Expr& symbol, const Expr& drawn) {
  continuous_.emplace_back(symbol, drawn);
  watch(symbol);
}

void Problem::watch(const Expr& difference) {
  if (!difference.is_numeral()) ties_.push_back(difference);
}

Outcome Problem::solve(const Slope& slope, Rigour rigour) {
  if (refuted_) return {.unsatisfiable = true};
  add_cancellations();
  add_normalisations();
  const auto linear = [&] { return solver_.linear(z3::mk_and(linear_) && z3::mk_and(lemmas_)); };
  // Takes the newer answer, unless the solver gave up.
  Outcome outcome = linear();
  const auto update = [&](const Outcome& newer) {
    if (newer.unsatisfiable || newer.model) outcome = newer;
    return newer.model.has_value();
  };
  if (outcome.model && exclude_ties(slope)) update(linear());
  if (outcome.model && refine_exponentials(*outcome.model)) update(linear());
  const bool thorough = rigour == Rigour::thorough;
  bool exact = !exact_.empty() && rigour != Rigour::linear;
  for (int round = 0; outcome.model; ++round) {
    const Expr facts = z3::mk_and(linear_) && z3::mk_and(exact_);
    exact = exact && update(solver_.nonlinear(facts, z3::mk_and(lemmas_), integers_, thorough));
    const int rounds = thorough ? (exact ? 6 : 16) : 1;
    if (!outcome.model || round == rounds || !refine(*outcome.model)) break;
    if (const Expr pins = pinned(*outcome.model); thorough && exact_.empty() && !pins.is_true()) {
      if (Outcome real = solver_.linear(z3::mk_and(linear_) && pins); real.model) return real;
    }
    if (!update(linear())) break;
  }
  return outcome;
}

}  // namespace mote::analysis
