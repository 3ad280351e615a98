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
  return choose(
      z < 0, z.type(), [&] { return fma(z * -0.5, z, log(scaled)); },
      [&] { return log1p(-scaled * gaussian(z, 0.5)); });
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
           },
       .placement = Placement::called},
      {.name = "normal_quantile",
       .body = [](Operands x) { return normal_quantile_body(x[0]); },
       .placement = Placement::called},
  };
}

Real erf(Real x) { return call_real("erf", {x}); }
Real log_normal_cdf(Real z) { return call_real("log_normal_cdf", {z}); }
Real normal_quantile(Real log_p) { return call_real("normal_quantile", {log_p}); }

}  // namespace mote::ir
