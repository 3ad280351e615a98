// Exponentials, logarithms and the functions built on them. None has a branch or a table.
#include <cmath>

#include "ir/math/coefficients.hpp"
#include "ir/math/special.hpp"
#include "ir/math/table.hpp"

namespace mote::ir {
namespace {

constexpr double log_two_rest = 2.3190468138462996e-17;

double power_of_two(int exponent) { return std::ldexp(1.0, exponent); }

// Adding this rounds a number to an integer, and leaves that in the low bits.
double shifter_of(Real x) { return 1.5 * power_of_two(format_of(x).fraction_bits); }

// x = k log(2) + r.
struct Reduced {
  Real k;
  Real r;
};

Reduced reduce(Real x) {
  const Real k = fma(x, std::numbers::log2e, shifter_of(x)) - shifter_of(x);
  const double high = x.single() ? static_cast<float>(log_two) : log_two;
  return {k, fma(k, -(log_two - high + log_two_rest), fma(k, -high, x))};
}

// value 2^k. Two factors reach the subnormals and infinity with one rounding.
Real scale_body(Real value, Real k) {
  const Format format = format_of(value);
  const Int biased = bits_of(k + (shifter_of(k) + 2 * format.bias));
  const Int half = shift_right(biased, 1);
  return value * from_bits(half << format.fraction_bits) * from_bits((biased - half) << format.fraction_bits);
}

Real scale(Real value, Real k) { return call_real("binary_scale", {value, k}); }

// Beyond this, exp is 0 or infinite.
double exp_limit(Real x) { return x.single() ? 110 : 760; }

Real exp_of_reduced(Real r) { return fma(fma(fits::exp_remainder(r), r, 1), r, 1); }

Real exp_of_negative(Real x) {
  const auto [k, r] = reduce(at_least(x, -exp_limit(x)));
  return scale(exp_of_reduced(r), k);
}

// For an x that is not positive, and a result that is added to 1, so that it need not reach the subnormals.
Real exp_beside_one(Real x) {
  const Format format = format_of(x);
  const auto [k, r] = reduce(at_least(x, -60));
  return exp_of_reduced(r) * from_bits(bits_of(k + (shifter_of(x) + format.bias)) << format.fraction_bits);
}

Real expm1_of_reduced(Real r) { return fma(fits::exp_remainder(r), r * r, r); }

Real expm1_body(Real x) {
  const Format format = format_of(x);
  const auto [k, r] = reduce(clamp(x, -40, x.single() ? 89 : 710));
  const Real half_scale = from_bits(bits_of(k + (shifter_of(x) + format.bias - 1)) << format.fraction_bits);
  const Real half = fma(half_scale, expm1_of_reduced(r), half_scale - 0.5);
  return select(abs(x) < format.epsilon / 4, x, half + half);
}

// x = 2^exponent mantissa.
struct Split {
  Real exponent;
  Real mantissa;
};

// For a positive x that is finite and not subnormal. The mantissa is at least `least`, and below twice that.
Split split_in_range(Real x, double least) {
  const Format format = format_of(x);
  const Int start = bits_of(like(x, least));
  const Int moved = bits_of(x) + (bits_of(like(x, 1)) - start);
  const std::int64_t fraction = (std::int64_t{1} << format.fraction_bits) - 1;
  // Few processors convert a vector of 64-bit integers, so the exponent goes into the low bits of a power of two.
  const double carrier = power_of_two(format.fraction_bits);
  const Real carried = from_bits(shift_right(moved, format.fraction_bits) | bits_of(like(x, carrier)));
  return {carried - (carrier + format.bias), from_bits((moved & fraction) + start)};
}

// For any x. The mantissa lies in [3/4, 3/2), and where log(x) is not finite the exponent is log(x).
Split split_body(Real x) {
  const Bool subnormal = x < format_of(x).smallest;
  const auto [exponent, mantissa] = split_in_range(select(subnormal, x * 0x1p60, x), 0.75);
  const Real edge = select(x == 0, -infinity, select(x < 0, not_a_number, x));
  return {select(x > 0 && x < infinity, select(subnormal, exponent - 60, exponent), edge), mantissa};
}

Split split(Real x) { return {call_real("binary_exponent", {x}), call_real("binary_mantissa", {x})}; }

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

Real log_body(Real x) {
  const Split parts = split(x);
  return Series(parts.mantissa - 1).log(parts.exponent);
}

Real log1p_body(Real x) {
  const Real sum = x + 1;
  const Split parts = split(sum);
  const Real inverse = from_bits(bits_of(parts.mantissa) - bits_of(sum) + bits_of(like(x, 1)));
  // Scaling x itself keeps the digits that the sum lost.
  const Real f = select(abs(parts.exponent) < 60, fma(x, inverse, inverse - 1), parts.mantissa - 1);
  return select(x == 0, x, Series(f).log(parts.exponent));
}

Real log_of_both_body(Real ratio, Real excess) {
  const Split parts = split(ratio);
  return Series(select(parts.exponent == 0, excess, parts.mantissa - 1)).log(parts.exponent);
}

Real log_complement_body(Real x) {
  const auto [k, r] = reduce(at_least(x, -exp_limit(x)));
  const Real factor = scale(like(x, 1), k);
  const Real rest = -expm1_of_reduced(r);
  return log_of_both(fma(factor, rest, 1 - factor), fma(factor, rest, -factor));
}

// excess - log(ratio), which is about excess^2 / 2 near a ratio of 1.
Real log_gap_body(Real ratio, Real excess) {
  const Split parts = split(ratio);
  const Bool near = parts.exponent == 0;
  const Series series(select(near, excess, parts.mantissa - 1));
  const Real linear = select(near, 0, fma(parts.exponent, -log_two, excess - series.f));
  return select(ratio == infinity, infinity, fma(-series.s, series.rest, linear));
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
Extended extended_log(const Split& parts) {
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
  const Split parts = split(x);
  const Extended logarithm = extended_log(parts);
  const Extended exponent = product(y, select(is_finite(parts.exponent), logarithm.high, parts.exponent));
  const double limit = exp_limit(x);
  const Real low = select(abs(exponent.high) < limit, fma(y, logarithm.low, exponent.low), 0);
  const auto [k, r] = reduce(clamp(exponent.high, -limit, limit));
  const Real whole = r + low;
  return scale(1 + (r + fma(fits::exp_remainder(whole), whole * whole, low)), k);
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
      // kernels/codegen/avx512_math.cpp has instructions for these three.
      {.name = "binary_scale", .body = [](Operands x) { return scale_body(x[0], x[1]); }},
      {.name = "binary_exponent", .body = [](Operands x) { return split_body(x[0]).exponent; }},
      {.name = "binary_mantissa", .body = [](Operands x) { return split_body(x[0]).mantissa; }},
      {.name = "log_of_both", .body = [](Operands x) { return log_of_both_body(x[0], x[1]); }},
      {.name = "exp_beside_one", .body = [](Operands x) { return exp_beside_one(x[0]); }},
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
       // In this form it shares its exponential with a kernel's sum of softplus terms.
       .partials =
           [](Operands x, Real) {
             const Real e = exp(-abs(x[0]));
             return Partials{select(x[0] < 0, e, 1) / (e + 1)};
           }},
      {.name = "log_complement",
       .body = [](Operands x) { return log_complement_body(x[0]); },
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
  const Real squared = x * x;
  return log1p(at_most(squared, 0x1p120)) +
         except(like(x, 0), squared > 0x1p120, [&] { return 2 * log(abs(x) * 0x1p-60); });
}

Real log_gap(Real ratio, Real excess) { return call_real("log_gap", {ratio, excess}); }

Real deviance(Real x, Real mean, Real excess) {
  if (x.constant() == 0) return mean;
  const Real inverse = 1 / select(x == 0, 1, x);
  return select(x == 0, mean, x * log_gap(mean * inverse, excess * inverse));
}

Real log_of_both(Real ratio, Real excess) { return call_real("log_of_both", {ratio, excess}); }

Real log_in_range(Real x) {
  const Split parts = split_in_range(x, std::numbers::sqrt2 / 2);
  const Real s = (parts.mantissa - 1) / (parts.mantissa + 1);
  return fma(s, fits::log_ratio(s * s), parts.exponent * log_two);
}

Real log1p_in_range(Real x) {
  const Real s = x / (x + 2);
  return s * fits::softplus_ratio(s * s);
}

}  // namespace mote::ir
