#include "ir/distributions/formulas.hpp"

#include <cmath>

namespace mote::ir {
namespace {

// Past this shape the textbook densities lose over 1e-12, or in float 1e-5, to cancellation.
Bool is_large(Real shape) { return shape > (shape.single() ? 32 : 1000); }

}  // namespace

Real standardise(Real x, Real location, Real scale) { return (x - location) * (1 / scale); }

Real log_indicator(Bool condition, Real model) { return select(condition, like(model, 0), -infinity); }

Bool same(const Point& a, const Point& b) {
  if (a.integral() && b.integral()) return a.integer() == b.integer();
  return a.integral() || b.integral() ? a.wide() == b.wide() : a.real() == b.real();
}

Real normal_log_density(Real z, Real sd) { return fma(z * -0.5, z, -half_log_two_pi) - log_parameter(sd); }

Real cauchy_log_density(Real distance, Real scale, double factor) {
  const Real spread = fma(distance, distance * (1 / scale), scale);
  const Real largest = format_of(spread).largest;
  const Real overflow = except(like(spread, 0), spread > largest,
                               [&] { return fma(log(abs(distance) / sqrt(scale)), -2, log(like(spread, largest))); });
  return (overflow + std::log(factor / pi)) - log(at_most(spread, largest));
}

Real gamma_log_density(Real x, Real shape, Real rate) {
  return choose(
      is_large(shape), x.type(),
      [&] {
        const Real term = deviance(shape, rate * x, fma(rate, x, -shape));
        return log_poisson_peak(shape) + log(shape) - term - log(select(x == 0, 1, x));
      },
      [&] { return fma(shape, log_parameter(rate), -rate * x) + times_log(shape - 1, x) - lgamma(shape); });
}

Real beta_log_density(Real x, Real rest, Real a, Real b) {
  return choose(
      is_large(at_most(a, b)), x.type(),
      [&] {
        const Real spread = x * rest;
        const Real excess = select(x > 0.5, fma(-(a + b), rest, b), fma(a + b, x, -a));
        return log_binomial_term(a, b, x, rest, excess) + log(a * (b / (a + b))) - log(select(spread == 0, 1, spread));
      },
      [&] { return times_log(a - 1, x) + times_log1p(b - 1, -x) - log_beta(a, b); });
}

Real either_tail(Real known, Bool known_is_upper, Bool upper) {
  return except(known, known_is_upper ^ upper, [&] { return log_complement(known); });
}

Real symmetric_tail(Real z, Bool upper, const std::function<Real(Real)>& beyond) {
  // Unlike abs, this has the derivative of the side that the result takes at 0.
  return either_tail(beyond(negated_if(z < 0, z)), z >= 0, upper);
}

Real extreme_value_tail(Real t, Bool outer) { return select(!outer && t < -40, t, either_tail(-exp(t), true, outer)); }

Real negated_if(Bool flip, Real z) { return flip.constant() == false ? z : select(flip, -z, z); }

Real sum_over(Builder& builder, Int size, const Term& term) {
  // Adding to -0 changes nothing, so the optimiser drops the first addition.
  const Var<Real> sum(builder.real(-0.0, Machine::f64));
  builder.for_elements(size, [&](Int i) { sum.set(*sum + term(i)); });
  return *sum;
}

Real largest_over(Builder& builder, Int size, const Term& term) {
  const Var<Real> largest(builder, -infinity);
  builder.for_elements(size, [&](Int i) { largest.set(at_least(*largest, term(i))); });
  return *largest;
}

Bool all_over(Builder& builder, Int size, const std::function<Bool(Int)>& holds) {
  const Var<Bool> all(builder, true);
  builder.for_elements(size, [&](Int i) { all.set(*all && holds(i)); });
  return *all;
}

Bool all_of(const Vector& x, const std::function<Bool(Real)>& holds) {
  return all_over(x.handle.builder(), x.size, [&](Int i) { return holds(x[i]); });
}

Bool is_lower_triangular(const Vector& matrix) {
  Builder& builder = matrix.handle.builder();
  return all_over(builder, matrix.size,
                  [&](Int j) { return all_over(builder, j, [&](Int i) { return matrix(i, j) == 0; }); });
}

Real where_possible(Bool possible, const Vector& x, Real value) {
  return select(possible, value,
                select(all_of(x, [](Real element) { return !is_nan(element); }), like(value, -infinity), not_a_number));
}

Bool sums_to_one(Real total) {
  const double slack = total.builder().real_type() == Machine::f32 ? 1e-5 : 1.000000001e-6;
  return total >= 1 - slack && total <= 1 + slack;
}

}  // namespace mote::ir
