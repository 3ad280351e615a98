// Exponentials, logarithms and the functions built on them. None has a branch or a table.
#include <cmath>

#include "ir/math/coefficients.hpp"
#include "ir/math/special.hpp"
#include "ir/math/table.hpp"

namespace mote::ir {
namespace {

constexpr double log_two_rest = 2.3190468138462996e-17;

double power_of_two(int exponent) { return std::ldexp(1.0, exponent); }

// x = k log(2) + r. The low bits of `biased` hold k + offset.
struct Reduced {
  Real r;
  Int biased;
};

Reduced reduce(Real x, int offset) {
  // Adding this rounds to an integer and leaves it in the low bits.
  const double shifter = 1.5 * power_of_two(format_of(x).fraction_bits) + offset;
  const Real shifted = fma(x, std::numbers::log2e, shifter);
  const Real k = shifted - shifter;
  const double high = x.single() ? static_cast<float>(log_two) : log_two;
  return {fma(k, -(log_two - high + log_two_rest), fma(k, -high, x)), bits_of(shifted)};
}

// value 2^k, from k + 2 bias. Two factors reach the subnormals and infinity with one rounding.
Real scale(Real value, Int biased) {
  const int shift = format_of(value).fraction_bits;
  const Int half = shift_right(biased, 1);
  return value * from_bits(half << shift) * from_bits((biased - half) << shift);
}

// Beyond this, exp is 0 or infinite.
double exp_limit(Real x) { return x.single() ? 110 : 760; }

Real exp_within_limit(Real x) {
  const auto [r, biased] = reduce(x, 2 * format_of(x).bias);
  return scale(fma(fma(fits::exp_remainder(r), r, 1), r, 1), biased);
}

Real exp_of_negative(Real x) { return exp_within_limit(at_least(x, -exp_limit(x))); }

Real expm1_body(Real x) {
  const Format format = format_of(x);
  const auto [r, biased] = reduce(clamp(x, -40, x.single() ? 89 : 710), format.bias - 1);
  const Real half_scale = from_bits(biased << format.fraction_bits);
  const Real half = fma(half_scale, fma(fits::exp_remainder(r), r * r, r), half_scale - 0.5);
  return select(abs(x) < format.epsilon / 4, x, half + half);
}

// x = 2^exponent mantissa, with the mantissa between sqrt(1/2) and sqrt(2).
struct Split {
  Real exponent;
  Real mantissa;
  // The exponent's field, in place.
  Int field;
};

Split split(Real x) {
  const Format format = format_of(x);
  const Int root = bits_of(like(x, std::numbers::sqrt2 / 2));
  const Int moved = bits_of(x) + (bits_of(like(x, 1)) - root);
  const std::int64_t fraction = (std::int64_t{1} << format.fraction_bits) - 1;
  // Few processors convert a vector of 64-bit integers, so the exponent goes into the low bits of a power of two.
  const double carrier = power_of_two(format.fraction_bits);
  const Real carried = from_bits(shift_right(moved, format.fraction_bits) | bits_of(like(x, carrier)));
  return {carried - (carrier + format.bias), from_bits((moved & fraction) + root), moved & ~fraction};
}

Split split_any(Real x) {
  const Format format = format_of(x);
  const Bool subnormal = x < format.smallest;
  Split parts = split(select(subnormal, x * 0x1p60, x));
  parts.exponent = select(subnormal, parts.exponent - 60, parts.exponent);
  return parts;
}

// log(1 + f) = f + s rest, for 1 + f in the range of a mantissa.
struct Series {
  explicit Series(Real fraction) : f(fraction), s(f / (f + 2)) {
    const Real z = s * s;
    rest = fma(z, fits::log_remainder(z), -f);
  }
  [[nodiscard]] Real log(Real exponent) const { return fma(exponent, log_two, fma(s, rest, f)); }

  Real f;
  Real s;
  Real rest;
};

// `value` if x is positive and finite, and else log(x).
Real with_log_edges(Real x, Real value) {
  return select(x > 0 && x < infinity, value, select(x == 0, -infinity, select(x < 0, not_a_number, x)));
}

Real log_body(Real x) {
  const Split parts = split_any(x);
  return with_log_edges(x, Series(parts.mantissa - 1).log(parts.exponent));
}

Real log1p_body(Real x) {
  const Real sum = x + 1;
  const Split parts = split(sum);
  const Real inverse = from_bits(bits_of(like(x, 1)) * 2 - parts.field);
  // Scaling x itself keeps the digits that the sum lost.
  const Real f = select(x < 0x1p60, fma(x, inverse, inverse - 1), parts.mantissa - 1);
  return select(x == 0, x, with_log_edges(sum, Series(f).log(parts.exponent)));
}

// log(ratio), given also ratio - 1 to full relative accuracy.
Real log_of_both(Real ratio, Real excess) {
  const Split parts = split_any(ratio);
  return with_log_edges(ratio, Series(select(parts.exponent == 0, excess, parts.mantissa - 1)).log(parts.exponent));
}

// excess - log(ratio), which is about excess^2 / 2 near a ratio of 1.
Real log_gap_body(Real ratio, Real excess) {
  const Split parts = split_any(ratio);
  const Bool near = parts.exponent == 0;
  const Series series(select(near, excess, parts.mantissa - 1));
  const Real linear = select(near, 0, fma(parts.exponent, -log_two, excess - series.f));
  return select(ratio == 0 || ratio == infinity, infinity, fma(-series.s, series.rest, linear));
}

Real softplus_body(Real x) {
  const Real e = exp_of_negative(-abs(x));
  const Real s = e / (e + 2);
  return fma(s, fits::softplus_ratio(s * s), at_least(x, 0));
}

// A number as the sum of two.
struct Extended {
  Real high;
  Real low;
};

// Exact if |a| >= |b| or a is 0.
Extended ordered_sum(Real a, Real b) {
  const Real sum = a + b;
  return {sum, b - (sum - a)};
}

Extended product(Real a, Real b) {
  const Real high = a * b;
  return {high, fma(a, b, -high)};
}

// log(x) to about 64 bits, as 2 s + 2 s^3 / 3 + s^5 P(s^2) with the first two terms extended.
Extended extended_log(Real x) {
  const Split parts = split_any(x);
  const Real f = parts.mantissa - 1;
  const Real inverse = 1 / (f + 2);
  const Real s = f * inverse;
  const Real s_low = fma(-s, f, fma(s, -2, f)) * inverse;
  const Extended z = product(s, s);
  const Extended cube = product(z.high, s);
  const Extended third = product(cube.high, 2.0 / 3);
  constexpr double two_thirds_rest = 3.700743415417188e-17;
  Real low = fma(fma(z.low, s, cube.low), 2.0 / 3, fma(cube.high, two_thirds_rest, third.low));
  low = fma(s_low + s_low, z.high + 1, fma(cube.high * z.high, fits::pow_remainder(z.high), low));
  const Extended fraction = ordered_sum(s + s, third.high);
  const Extended whole = product(parts.exponent, log_two);
  const Extended sum = ordered_sum(whole.high, fraction.high);
  return ordered_sum(sum.high, sum.low + fma(parts.exponent, log_two_rest, whole.low) + fraction.low + low);
}

Real power_of_magnitude(Real x, Real y) {
  if (x.single()) return to_real(exp(to_double(y) * log(to_double(x))), Machine::f32);
  const Extended logarithm = extended_log(x);
  const Extended exponent = product(y, with_log_edges(x, logarithm.high));
  const double limit = exp_limit(x);
  const Real low = select(abs(exponent.high) < limit, fma(y, logarithm.low, exponent.low), 0);
  const auto [r, biased] = reduce(clamp(exponent.high, -limit, limit), 2 * format_of(x).bias);
  const Real whole = r + low;
  return scale(1 + (r + fma(fits::exp_remainder(whole), whole * whole, low)), biased);
}

Real pow_body(Real x, Real y) {
  const Real magnitude = select(y == 0 || abs(x) == 1, 1, power_of_magnitude(abs(x), y));
  const Bool whole = floor(y) == y;
  const Bool odd = whole && floor(y * 0.5) != y * 0.5;
  return select(x < 0 && x > -infinity && !whole, not_a_number, select(odd, copysign(magnitude, x), magnitude));
}

}  // namespace

std::vector<MathFunction> exponential_functions() {
  return {
      {.name = "exp",
       .body = [](Operands x) { return exp_of_negative(at_most(x[0], exp_limit(x[0]))); },
       .partials = [](Operands, Real result) { return Partials{result}; }},
      {.name = "expm1",
       .body = [](Operands x) { return expm1_body(x[0]); },
       .partials = [](Operands x, Real) { return Partials{exp(x[0])}; }},
      {.name = "log",
       .body = [](Operands x) { return log_body(x[0]); },
       .partials = [](Operands x, Real) { return Partials{1 / x[0]}; }},
      {.name = "log1p",
       .body = [](Operands x) { return log1p_body(x[0]); },
       .partials = [](Operands x, Real) { return Partials{1 / (x[0] + 1)}; }},
      {.name = "pow",
       .body = [](Operands x) { return pow_body(x[0], x[1]); },
       .partials =
           [](Operands x, Real result) {
             return Partials{select(x[1] == 0, 0, x[1] * pow(x[0], x[1] - 1)), times_log(result, x[0])};
           }},
      {.name = "tanh",
       .body =
           [](Operands x) {
             const Real e = expm1(2 * at_most(abs(x[0]), 20));
             return copysign(e / (e + 2), x[0]);
           },
       .partials =
           [](Operands x, Real) {
             const Real e = exp(-2 * abs(x[0]));
             return Partials{4 * e / square(e + 1)};
           }},
      {.name = "sigmoid",
       .body =
           [](Operands x) {
             const Real e = exp_of_negative(-abs(x[0]));
             return select(x[0] < 0, e, 1) / (e + 1);
           },
       .partials = [](Operands x, Real result) { return Partials{result * sigmoid(-x[0])}; }},
      {.name = "logit",
       .body = [](Operands p) { return log_of_both(p[0] / (1 - p[0]), fma(p[0], 2, -1) / (1 - p[0])); },
       .partials = [](Operands p, Real) { return Partials{1 / (p[0] * (1 - p[0]))}; }},
      {.name = "softplus",
       .body = [](Operands x) { return softplus_body(x[0]); },
       .partials = [](Operands x, Real) { return Partials{sigmoid(x[0])}; }},
      {.name = "log_complement",
       .body = [](Operands x) { return log_of_both(-expm1(x[0]), -exp_of_negative(x[0])); },
       .partials = [](Operands x, Real) { return Partials{-1 / expm1(-x[0])}; }},
      {.name = "log_add",
       .body = [](Operands x) { return at_least(x[0], x[1]) + softplus(select(x[0] == x[1], 0, -abs(x[0] - x[1]))); },
       .partials =
           [](Operands x, Real) {
             const Real lead = select(x[0] == x[1], 0, x[0] - x[1]);
             return Partials{sigmoid(lead), sigmoid(-lead)};
           }},
      // The operands are two forms of one number, so the whole derivative goes to one of them.
      {.name = "log_gap",
       .body = [](Operands x) { return log_gap_body(x[0], x[1]); },
       .partials = [](Operands x, Real) { return Partials{x[1] / x[0], 0}; }},
  };
}

Real exp(Real x) { return call_real("exp", {x}); }
Real expm1(Real x) { return call_real("expm1", {x}); }
Real log(Real x) { return call_real("log", {x}); }
Real log1p(Real x) { return call_real("log1p", {x}); }
Real tanh(Real x) { return call_real("tanh", {x}); }
Real sigmoid(Real x) { return call_real("sigmoid", {x}); }
Real logit(Real p) { return call_real("logit", {p}); }
Real softplus(Real x) { return call_real("softplus", {x}); }
Real log_complement(Real x) { return call_real("log_complement", {x}); }

Real pow(Real x, Real y) {
  if (x.type() >= y.type()) {
    if (y.constant() == 1) return x;
    if (y.constant() == 2) return x * x;
    if (y.constant() == 3) return x * x * x;
    if (y.constant() == 4) return square(x * x);
    if (y.constant() == -1) return 1 / x;
  }
  return call_real("pow", {x, y});
}

Real log_add(Real a, Real b) {
  if (a.constant() == -infinity) return b;
  return b.constant() == -infinity ? a : call_real("log_add", {a, b});
}

Real log_parameter(Real x) {
  const auto exponent = exponent_of(x);
  return exponent ? *exponent : log(x);
}

Real times_log(Real x, Real y) { return x.constant() == 0 ? x : x * log(select(x == 0 && y == 0, 1, y)); }

Real times_log1p(Real x, Real y) { return x.constant() == 0 ? x : x * log1p(select(x == 0 && y == -1, 0, y)); }

Real log1p_square(Real x) {
  const Bool huge = abs(x) > 0x1p60;
  return log1p(abs(x) * select(huge, 1, abs(x))) * select(huge, like(x, 2), 1);
}

Real log_gap(Real ratio, Real excess) { return call_real("log_gap", {ratio, excess}); }

Real deviance(Real x, Real mean, Real excess) {
  if (x.constant() == 0) return mean;
  const Real inverse = 1 / select(x == 0, 1, x);
  return select(x == 0, mean, x * log_gap(mean * inverse, excess * inverse));
}

Real log_in_range(Real x) {
  const Split parts = split(x);
  const Real s = (parts.mantissa - 1) / (parts.mantissa + 1);
  return fma(s, fits::log_ratio(s * s), parts.exponent * log_two);
}

Real log1p_in_range(Real x) {
  const Real s = x / (x + 2);
  return s * fits::softplus_ratio(s * s);
}

}  // namespace mote::ir
