// The error function and the normal distribution's tails, all from one fit of Mills' ratio.
#include "ir/math/coefficients.hpp"
#include "ir/math/special.hpp"
#include "ir/math/table.hpp"

namespace mote::ir {
namespace {

constexpr double normal_peak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;

// exp(z^2 / 2) Phi(-z), for z >= 0.
Real scaled_tail(Real z) {
  const Real w = 1 / (z + 4);
  return w * fits::mills_numerator(fma(w, 8, -1));
}

// exp(-factor x^2) for a factor that is a power of two. The rounding of the square would cost digits.
Real gaussian(Real x, double factor) {
  const Real bounded = at_most(abs(x), 50);
  const Real high = bounded * bounded;
  const Real value = exp(high * -factor);
  return fma(fma(bounded, bounded, -high) * -factor, value, value);
}

Real erf_body(Real x) {
  return choose(
      abs(x) < 1, x.type(), [&] { return x * fits::erf_ratio(x * x); },
      [&] { return copysign(fma(-2 * scaled_tail(abs(x) * std::numbers::sqrt2), exp(-x * x), 1), x); });
}

Real log_normal_cdf_body(Real z) {
  const Real scaled = scaled_tail(abs(z));
  const Real tail = scaled * gaussian(z, 0.5);
  const Real logarithm = log_of_both(select(z < 0, scaled, 1 - tail), select(z < 0, scaled - 1, -tail));
  return select(z < 0, fma(z * -0.5, z, logarithm), logarithm);
}

// By symmetry the interval lies mostly to the right. If all of it does, the density at its near end is factored out.
Real log_normal_mass_body(Real from, Real to, Real width) {
  const Real near = at_least(from, -to);
  const Real far = at_least(to, -from);
  const Bool straddles = near < 0;
  const Real near_exponent = near * near * -0.5;
  const Real inner = scaled_tail(abs(near));
  const Real outer = scaled_tail(far) * exp(select(straddles, far * far, width * (far + near)) * -0.5);
  const Real difference = select(straddles, fma(-inner, exp(near_exponent), 1), inner) - outer;
  // Where that cancels, the midpoint rule is exact to as many digits.
  const Bool narrow = width * at_least(far, 1) < (from.single() ? 1e-2 : 1e-5);
  const Real exponent = select(narrow, square(near + far) * -0.125, select(straddles, 0, near_exponent));
  return exponent + log(select(narrow, width * normal_peak, difference));
}

// Halley's method on the log of the smaller tail, which cubes the error of the starting fit in each round.
Real normal_quantile_body(Real log_p) {
  const Bool upper = log_p > -log_two;
  const Real smaller = except(log_p, upper, [&] { return log_complement(log_p); });
  const Real target = at_least(smaller, -format_of(log_p).largest / 4);
  const Real w = sqrt(-2 * target);
  const Var<Real> root(w - fits::quantile_start(1 / sqrt(w)));
  log_p.builder().for_range(0, log_p.single() ? 1 : 2, [&](Int) {
    const Real z = *root;
    const Real scaled = scaled_tail(z);
    const Real ratio = scaled * (1 / normal_peak);
    const Real error = fma(z * -0.5, z, -target) + log_in_range(scaled);
    root.set(z + error * ratio / fma(at_most(abs(error), 1), copysign(fma(z * ratio, -0.5, 0.5), error), 1));
  });
  return select(upper, *root, -*root);
}

}  // namespace

std::vector<MathFunction> normal_functions() {
  return {
      {.name = "erf",
       .body = [](Operands x) { return erf_body(x[0]); },
       .partials = [](Operands x, Real) { return Partials{2 * std::numbers::inv_sqrtpi * exp(-square(x[0]))}; }},
      {.name = "log_normal_cdf",
       .body = [](Operands z) { return log_normal_cdf_body(z[0]); },
       .partials =
           [](Operands z, Real result) {
             const Real right = exp(fma(z[0] * -0.5, z[0], -result));
             return Partials{normal_peak * select(z[0] < 0, 1 / scaled_tail(abs(z[0])), right)};
           }},
      {.name = "log_normal_mass",
       .body = [](Operands z) { return log_normal_mass_body(z[0], z[1], z[2]); },
       .partials =
           [](Operands z, Real result) {
             const auto share = [&](Real end) { return normal_peak * exp(fma(end * -0.5, end, -result)); };
             return Partials{-share(z[0]), share(z[1]), 0};
           }},
      {.name = "normal_quantile",
       .body = [](Operands x) { return normal_quantile_body(x[0]); },
       .partials = [](Operands x, Real z) { return Partials{exp(fma(z * 0.5, z, x[0])) / normal_peak}; }},
  };
}

Real erf(Real x) { return call_real("erf", {x}); }
Real log_normal_cdf(Real z) { return call_real("log_normal_cdf", {z}); }
Real log_normal_mass(Real from, Real to, Real width) { return call_real("log_normal_mass", {from, to, width}); }
Real normal_quantile(Real log_p) { return call_real("normal_quantile", {log_p}); }

}  // namespace mote::ir
