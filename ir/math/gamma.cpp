// The gamma function and its relatives, built on the error of Stirling's formula so that large terms cancel on paper.
#include "ir/math/coefficients.hpp"
#include "ir/math/special.hpp"
#include "ir/math/table.hpp"

namespace mote::ir {
namespace {

// lgamma(z) - (z - 1/2) log(z) + z - log(2 pi) / 2, for z >= 1.
Real stirling_error(Real z) {
  const Real w = 1 / (z + 1);
  return w * fits::stirling_numerator(fma(w, 4, -1));
}

// The derivative of log_poisson_peak, which is log(x) - digamma(x + 1), for x > 0.
Real peak_slope_body(Real x) {
  const Real z = select(x < 1, x + 1, x);
  const Real w = 1 / (z + 1);
  const Real t = fma(w, 4, -1);
  const Real slope = w * w * fma(4 * w, fits::stirling_numerator.slope(t), fits::stirling_numerator(t)) - 0.5 / z;
  return except(slope, x < 1, [&] { return slope + 1 / z + log(x / z); });
}

Real peak_slope(Real x) { return call_real("peak_slope", {x}); }

Real peak_body(Real x) {
  // Counts never take the branch, which steps down from x + 1.
  const Real z = select(x < 1, x + 1, x);
  const Real peak = fma(log_in_range(z), -0.5, -half_log_two_pi) - stirling_error(z);
  return select(x == 0, 0, except(peak, x < 1 && x > 0, [&] { return fma(x, log(x / z), peak + 1); }));
}

Real lgamma_of_positive(Real x) {
  const Bool small = x < 2.5;
  const Real logarithm = log(select(x <= 0.5, fma(x, x, x), x));
  return choose(
      small, x.type(),
      [&] {
        const Real t = x - round(at_most(x, 2));
        return fma(t, fits::lgamma_near_two(t), select(x < 1.5, -logarithm, 0));
      },
      [&] { return fma(x - 0.5, logarithm - 1, stirling_error(x) + (half_log_two_pi - 0.5)); });
}

Real lgamma_body(Real x) {
  const Real value = lgamma_of_positive(abs(x));
  const Real reflected = except(value, x < 0, [&] {
    const Real t = abs(x - round(x));
    return select(t == 0, infinity, log_pi - log(t / -x * fits::half_turn_sin(t * t)) - 2 * log(-x) - value);
  });
  return select(abs(x) == infinity, infinity, reflected);
}

Real digamma(Real x) {
  const Real value = log(abs(x)) - peak_slope(abs(x));
  return except(value - 1 / x, x < 0, [&] { return value - pi / tan(pi * (x - round(x))); });
}

Real log_beta_body(Real a, Real b) {
  const Real low = at_most(a, b);
  const Real high = at_least(b, a);
  const Real sum = a + b;
  const Real peaks = log_poisson_peak(sum) - log_poisson_peak(a) - log_poisson_peak(b);
  return peaks + low * log(low / sum) - (high - 1) * log1p(low / high) - log(low);
}

}  // namespace

std::vector<MathFunction> gamma_functions() {
  return {
      {.name = "lgamma",
       .body = [](Operands x) { return lgamma_body(x[0]); },
       .partials = [](Operands x, Real) { return Partials{digamma(x[0])}; },
       .placement = Placement::called},
      {.name = "log_poisson_peak",
       .body = [](Operands x) { return peak_body(x[0]); },
       .partials = [](Operands x, Real) { return Partials{select(x[0] == 0, 0, peak_slope(x[0]))}; },
       .placement = Placement::called},
      {.name = "peak_slope", .body = [](Operands x) { return peak_slope_body(x[0]); }, .placement = Placement::called},
      {.name = "log_beta",
       .body = [](Operands x) { return log_beta_body(x[0], x[1]); },
       .partials =
           [](Operands x, Real) {
             const Real sum = x[0] + x[1];
             const auto slope = [&](Real a, Real b) {
               return peak_slope(sum) - peak_slope(a) - log1p(b / a) - b / sum / a;
             };
             return Partials{slope(x[0], x[1]), slope(x[1], x[0])};
           },
       .placement = Placement::called},
  };
}

Real lgamma(Real x) { return call_real("lgamma", {x}); }
Real log_poisson_peak(Real x) { return call_real("log_poisson_peak", {x}); }
Real log_beta(Real a, Real b) { return call_real("log_beta", {a, b}); }

Real log_binomial_term(Real a, Real b, Real p, Real q, Real excess) {
  const Real n = a + b;
  const Real peak = log_poisson_peak(n) - log_poisson_peak(a) - log_poisson_peak(b);
  return -(peak + (deviance(a, n * p, excess) + deviance(b, n * q, -excess)));
}

}  // namespace mote::ir
