// What each operator means to the solver.
#include <algorithm>
#include <cmath>
#include <span>

#include "analysis/solver/problem.hpp"

namespace mote::analysis {
namespace {

// z3::abs of Z3 4.8.12 can free its own condition, depending on the order in which a compiler evaluates arguments.
Expr magnitude(const Expr& x) {
  const Expr negative = -x;
  return z3::ite(x >= 0, x, negative);
}

using ir::infinity;

// Pairs of applications grow with the square of their number, so each is related to the latest few only.
constexpr int most_related = 16;

Expr folded(const Expr& value) {
  for (unsigned i = 0; i < value.num_args(); ++i) {
    if (!value.arg(i).is_numeral()) return value;
  }
  return value.simplify();
}

Term opposite(const Term& a) { return {folded(-a.value), a.nan, a.below, a.above}; }
Expr is_zero(const Term& a) { return both(a.finite(), folded(a.value == 0)); }
Expr is_negative(const Term& a) { return either(a.below, both(a.finite(), folded(a.value < 0))); }

Term signed_infinity(const Expr& value, const Expr& nan, const Expr& infinite, const Expr& negative) {
  const Expr overflows = both(negated(nan), infinite);
  return {value, nan, both(overflows, negated(negative)), both(overflows, negative)};
}

Op inverse_of(Op op) {
  switch (op) {
    case Op::exp: return Op::log;
    case Op::log: return Op::exp;
    case Op::sigmoid: return Op::logit;
    case Op::logit: return Op::sigmoid;
    default: return Op::opaque;
  }
}

Expr same_order(const Expr& a, const Expr& b, const Expr& c, const Expr& d) {
  return ((a < b) == (c < d)) && ((a > b) == (c > d));
}

}  // namespace

std::pair<Expr, bool> Problem::application(Op op, const Expr& a, const Expr& b, bool whole) {
  const auto [entry, added] = applied_.try_emplace({op, a.id(), b.id()}, applications_.size());
  if (!added) return {applications_[entry->second].result, false};
  const Application made{op, a, b, whole ? integer() : real()};
  int related = 0;
  for (auto older = applications_.rbegin(); older != applications_.rend() && related < most_related; ++older) {
    const bool circular = (op == Op::sin && older->op == Op::cos) || (op == Op::cos && older->op == Op::sin);
    if (older->op != op && older->op != inverse_of(op) && !circular) continue;
    relate(*older, made);
    ++related;
  }
  applications_.push_back(made);
  return {made.result, true};
}

void Problem::relate(const Application& older, const Application& newer) {
  const Op op = newer.op;
  if (older.op == inverse_of(op)) {
    require(same_order(older.a, newer.result, older.result, newer.a));
  } else if (older.op != op) {
    exact_.push_back(z3::implies(older.a == newer.a, older.result * older.result + newer.result * newer.result == 1));
  } else if (is_increasing(op)) {
    require(same_order(older.a, newer.a, older.result, newer.result));
    if (op == Op::sigmoid) require(same_order(older.a + newer.a, number(0), older.result + newer.result, number(1)));
  } else {
    for (const auto& [shared, a] : {std::pair{older.a, older.b}, std::pair{older.b, older.a}}) {
      if (op != Op::multiply || (!z3::eq(shared, newer.a) && !z3::eq(shared, newer.b))) continue;
      const Expr& b = z3::eq(shared, newer.a) ? newer.b : newer.a;
      lemma(z3::implies(shared > 0, same_order(a, b, older.result, newer.result)));
      // Rows of a matrix do not overlap.
      lemma(z3::implies(shared >= 0 && a + 1 <= b, older.result + shared <= newer.result));
      lemma(z3::implies(shared >= 0 && b + 1 <= a, newer.result + shared <= older.result));
    }
    require(z3::implies(older.a == newer.a && older.b == newer.b, older.result == newer.result));
  }
}

Expr Problem::product(const Expr& a, const Expr& b, bool whole, bool exact) {
  if (a.is_numeral() || b.is_numeral()) {
    const Expr& factor = a.is_numeral() ? a : b;
    return to_double(factor) == 0 ? factor : folded(a * b);
  }
  const auto [result, added] = application(Op::multiply, a, b, whole);
  if (exact && made_exact_.insert(result.id()).second) exact_.push_back(result == a * b);
  if (!added) return result;
  const auto lemma = [&](const Expr& fact) { exact ? this->lemma(fact) : require(fact); };
  lemma((result == 0) == (a == 0 || b == 0));
  lemma((result > 0) == ((a > 0 && b > 0) || (a < 0 && b < 0)));
  for (const auto& [size, factor] : {std::pair{a, b}, std::pair{b, a}}) {
    lemma(z3::implies(size != 0, same_order(magnitude(factor), number(1), magnitude(result), magnitude(size))));
  }
  if (z3::eq(a, b)) lemma(same_order(magnitude(a), number(1), result, number(1)));
  rules_.emplace(result.id(), Rule{Rule::Kind::product, a, b});
  return result;
}

Expr Problem::quotient(const Expr& a, const Expr& b) {
  if (b.is_numeral()) return to_double(b) == 0 ? b : product(folded(1 / b), a);
  const auto [result, added] = application(Op::divide, a, b);
  if (!added) return result;
  for (const double level : {-1.0, 0.0, 1.0}) {
    lemma(z3::implies(b > 0, same_order(result, number(level), a, number(level) * b)));
    lemma(z3::implies(b < 0, same_order(number(level), result, a, number(level) * b)));
  }
  exact_.push_back(z3::implies(b != 0, result * b == a));
  rules_.emplace(result.id(), Rule{Rule::Kind::quotient, a, b});
  return result;
}

// A root undoes a square, and a quotient a product.
void Problem::add_cancellations() {
  constexpr std::size_t most_applications = 60;
  const auto calls = std::span(applications_).first(std::min(applications_.size(), most_applications));
  for (const Application& undoing : calls) {
    for (const Application& made : calls) {
      if (made.op != Op::multiply) continue;
      if (undoing.op == Op::sqrt && z3::eq(made.a, made.b)) {
        lemma(z3::implies(undoing.a == made.result, undoing.result == magnitude(made.a)));
        lemma(z3::implies(undoing.result == magnitude(made.a), undoing.a == made.result));
      }
      if (undoing.op != Op::divide) continue;
      for (const auto& [divisor, rest] : {std::pair{made.a, made.b}, std::pair{made.b, made.a}}) {
        lemma(z3::implies(undoing.a == made.result && undoing.b == divisor && divisor != 0, undoing.result == rest));
      }
    }
  }
}

// Parts that are each divided by their total sum to one.
void Problem::add_normalisations() {
  std::map<unsigned, std::vector<const Application*>> by_divisor;
  for (const Application& call : applications_) {
    if (call.op == Op::divide) by_divisor[call.b.id()].push_back(&call);
  }
  for (const Application& first : applications_) {
    const auto group = by_divisor.find(first.b.id());
    if (group == by_divisor.end() || group->second.size() < 2 || group->second[0] != &first) continue;
    Expr parts = number(0);
    Expr shares = number(0);
    for (const Application* call : group->second) {
      parts = parts + call->a;
      shares = shares + call->result;
    }
    require(z3::implies(first.b != 0 && parts == first.b, shares == 1));
  }
}

Term Problem::compare(Op op, const Term& a, const Term& b, bool whole) {
  if (a.value.is_bool()) return folded(a.value == b.value);
  if (op == Op::unsigned_less) {
    return choose((a.value < 0) == (b.value < 0), a.value + 1 <= b.value, b.value < 0);
  }
  const Expr finite = both(a.finite(), b.finite());
  if (!whole && !finite.is_false()) watch(folded(a.value - b.value));
  const Expr same_infinity = either(both(a.above, b.above), both(a.below, b.below));
  if (op == Op::equal) return either(same_infinity, both(finite, folded(a.value == b.value)));
  // Where the solver takes integers for reals, this keeps the gap between them.
  if (whole && !(a.value.is_numeral() && b.value.is_numeral())) {
    require(op == Op::less ? a.value + 1 <= b.value || b.value <= a.value
                           : a.value <= b.value || b.value + 1 <= a.value);
  }
  const Expr apart = both(negated(either(a.nan, b.nan)), both(either(a.below, b.above), negated(same_infinity)));
  if (op == Op::less) return either(apart, both(finite, folded(a.value < b.value)));
  return either(either(apart, same_infinity), both(finite, folded(a.value <= b.value)));
}

Term Problem::add(const Term& a, const Term& b) {
  const Expr nan = either(either(a.nan, b.nan), either(both(a.above, b.below), both(a.below, b.above)));
  return signed_infinity(folded(a.value + b.value), nan, either(a.infinite(), b.infinite()), either(a.below, b.below));
}

Term Problem::multiply(const Term& a, const Term& b, bool whole) {
  if (!whole) {
    watch(a.value);
    watch(b.value);
  }
  const Expr value = product(a.value, b.value, whole);
  if (both(a.finite(), b.finite()).is_true()) return value;
  const Expr nan = either(either(a.nan, b.nan), either(both(a.infinite(), is_zero(b)), both(b.infinite(), is_zero(a))));
  return signed_infinity(value, nan, either(a.infinite(), b.infinite()), is_negative(a) != is_negative(b));
}

Term Problem::divide(const Term& a, const Term& b) {
  watch(b.value);
  const Expr value = choose(b.infinite(), number(0), quotient(a.value, b.value));
  const Expr pole = is_zero(b);
  const Expr nan = either(either(a.nan, b.nan), either(both(is_zero(a), pole), both(a.infinite(), b.infinite())));
  const Expr infinite = either(a.infinite(), pole);
  if (infinite.is_false()) return {value, nan, infinite, infinite};
  // A zero may have either sign.
  return signed_infinity(value, nan, infinite, choose(pole, boolean(), is_negative(a) != is_negative(b)));
}

Term Problem::rounding(Op op, const Term& a) {
  if (a.value.is_numeral()) {
    return {number(analysis::apply(op, to_double(a.value))), a.nan, a.above, a.below};
  }
  const auto [whole, added] = application(op, a.value, a.value, true);
  if (added) {
    const Expr gap = a.value - whole;
    const Expr down = gap >= 0 && gap < 1;
    const Expr up = gap <= 0 && gap > -1;
    if (op == Op::round) require(2 * gap <= 1 && 2 * gap >= -1);
    if (op != Op::round) require(choose(op == Op::truncate ? a.value >= 0 : truth(op == Op::floor), down, up));
    watch(gap);
  }
  if (op == Op::truncate) return choose(a.nan, number(0), choose(a.infinite(), integer(), whole));
  return {whole, a.nan, a.above, a.below};
}

Term Problem::remainder(const Term& a, const Term& b, bool whole) {
  const Expr times = rounding(Op::floor, quotient(a.value, b.value)).value;
  const Expr rest = folded(a.value - product(b.value, times, whole));
  require(z3::implies(b.value > 0, rest >= 0 && (whole ? rest + 1 <= b.value : rest < b.value)));
  require(z3::implies(b.value < 0, rest <= 0 && rest > b.value));
  const Expr regular = both(both(a.finite(), b.finite()), negated(is_zero(b)));
  return regular.is_true() ? rest : choose(regular, rest, uninterpreted(Op::opaque, a, b, truth(true)));
}

Term Problem::increasing(Op op, const Term& a) {
  const bool from_zero = op == Op::sqrt || op == Op::log || op == Op::logit;
  const Interval domain = Interval::open(from_zero ? 0 : -infinity, op == Op::logit ? 1 : infinity);
  if (a.value.is_numeral() && a.finite().is_true()) return constant(analysis::apply(op, to_double(a.value)));

  // The symbol stands for the function at a point inside its domain: at the argument, if that is inside.
  const Expr inside = both(a.finite(), within(a.value, domain));
  const Expr point = from_zero ? z3::ite(inside, a.value, number(0.5)) : a.value;
  const auto [result, added] = application(op, point, point);
  if (added) {
    require(within(result, image(op, domain)));
    const double anchor = op == Op::logit ? 0.5 : from_zero ? 1 : 0;
    if (op != Op::softplus) require(same_order(point, number(anchor), result, number(analysis::apply(op, anchor))));
    if (op == Op::exp) require(z3::implies(point != 0, result > point + 1));
    if (op == Op::log) require(z3::implies(point != 1, result < point - 1));
    if (op == Op::softplus) require(result > point && result < z3::max(point, number(0)) + number(0.7));
    if (op == Op::sqrt) exact_.push_back(result * result == point);
    rules_.emplace(result.id(), Rule{Rule::Kind::monotone, point, point});
  }
  if (from_zero) watch(a.value);
  Term outside = constant(ir::not_a_number);
  for (const double edge : {domain.low, domain.high}) {
    outside = choose(compare(Op::equal, a, constant(edge), false).value, constant(analysis::apply(op, edge)), outside);
  }
  return choose(inside, result, outside);
}

Term Problem::uninterpreted(Op op, const Term& a, const Term& b, const Expr& irregular) {
  const auto [result, added] = application(op, a.value, b.value);
  if (added && op != Op::opaque && op != Op::power) {
    require(within(result, image(op, Interval::finite(), Interval::finite())));
    if (op != Op::atan2) rules_.emplace(result.id(), Rule{Rule::Kind::monotone, a.value, a.value});
  }
  const Expr odd = either(irregular, negated(both(a.finite(), b.finite())));
  if (odd.is_false()) return result;
  const Expr nan = boolean();
  const Expr infinite = boolean();
  return choose(odd, signed_infinity(real(), nan, infinite, boolean()), result);
}

Term Problem::power(const Term& a, const Term& b, bool whole) {
  constexpr double largest_expansion = 8;
  const double exponent = b.value.is_numeral() && b.finite().is_true() ? to_double(b.value) : ir::not_a_number;
  if (exponent == std::round(exponent) && std::abs(exponent) <= largest_expansion) {
    Term result = number(1);
    for (int i = 0; i < std::abs(exponent); ++i) result = multiply(result, a, whole);
    return exponent < 0 ? divide(number(1), result) : result;
  }
  const Expr regular = both(a.finite(), b.finite());
  const Term other = uninterpreted(Op::power, a, b, whole ? truth(false) : a.value < 0 || b.value < 0);
  const Term positive = exponent == 0.5 ? increasing(Op::sqrt, a.value)
                                        : increasing(Op::exp, product(b.value, increasing(Op::log, a.value).value));
  return choose(both(regular, a.value > 0), positive.value,
                choose(both(regular, a.value == 0 && b.value > 0), number(0), other));
}

Term Problem::apply(Op op, const std::vector<Term>& operands, bool whole) {
  const Term& a = operands[0];
  const Term& b = operands[std::min<std::size_t>(1, operands.size() - 1)];
  if (is_comparison(op)) return compare(op, a, b, whole);
  switch (op) {
    case Op::select: return choose(a.value, b, operands[2]);
    case Op::both: return both(a.value, b.value);
    case Op::either: return either(a.value, b.value);
    case Op::invert: return negated(a.value);
    case Op::is_nan: return a.nan;
    case Op::fits: return truth(true);
    case Op::add: return add(a, b);
    case Op::subtract:
      return z3::eq(a.value, b.value) && both(a.finite(), b.finite()).is_true() ? number(0) : add(a, opposite(b));
    case Op::multiply: return multiply(a, b, whole);
    case Op::divide: return divide(a, b);
    case Op::negate: return opposite(a);
    case Op::fma: return add(multiply(a, b, false), operands[2]);
    case Op::min: return choose(either(b.nan, compare(Op::less, b, a, whole).value), b, a);
    case Op::max: return choose(either(b.nan, compare(Op::less, a, b, whole).value), b, a);
    case Op::abs: return choose(compare(Op::less, a, number(0), whole).value, opposite(a), a);
    case Op::copysign: return choose(choose(is_zero(b), boolean(), is_negative(a) != is_negative(b)), opposite(a), a);
    case Op::floor:
    case Op::ceil:
    case Op::round:
    case Op::truncate: return rounding(op, a);
    case Op::quotient: return choose(is_zero(b), a, rounding(Op::truncate, quotient(a.value, b.value)));
    case Op::floor_divide: return rounding(Op::floor, whole ? quotient(a.value, b.value) : divide(a, b));
    case Op::modulo: return remainder(a, b, whole);
    case Op::power: return power(a, b, whole);
    case Op::expm1: return add(increasing(Op::exp, a), number(-1));
    case Op::log1p: return increasing(Op::log, add(a, number(1)));
    case Op::lgamma: return uninterpreted(op, a, a, a.value <= 0);
    default: return is_increasing(op) ? increasing(op, a) : uninterpreted(op, a, b, truth(false));
  }
}

}  // namespace mote::analysis
