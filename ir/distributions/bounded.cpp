// Continuous distributions on an interval.
#include "ir/distributions/formulas.hpp"
#include "ir/distributions/samplers.hpp"

namespace mote::ir {
namespace {

Real draw_uniform(Random& random, Args a) {
  const auto stretch = [&](Real u) { return fma(u, a[1] - a[0], a[0]); };
  const Real x = stretch(random.uniform());
  // Constant ends often show that no draw can round to either.
  const double margin = format_of(x).epsilon / 2;
  if (a[0].constant() && a[1].constant() && (stretch(margin) > a[0] && stretch(1 - margin) < a[1]).constant() == true) {
    return x;
  }
  return clamp(x, just_above(a[0]), just_below(a[1]));
}

Distribution uniform() {
  return {
      .name = "Uniform",
      .parameters = {{"low", finite}, {"high", finite}},
      .summary = "Density `1 / (high - low)` between its ends. It needs `low < high`.",
      .relations =
          [](Args a, const Require& require) {
            require({a[0] < a[1], 1, "the high of Uniform must be above its low, {}, but is {}", {a[0], a[1]}});
            require({a[1] - a[0] < infinity, 1, "the width of Uniform from {} to {} overflows", {a[0], a[1]}});
          },
      .bounds = [](Args a) { return Bounds{a[0], a[1]}; },
      .log_density = [](Real x, Args a) { return log_indicator(x >= a[0] && x <= a[1], x) - log(a[1] - a[0]); },
      .log_tail =
          [](Real x, Args a, Bool upper) {
            const Bool high_half = a[1] - x < x - a[0];
            return either_tail(log(select(high_half, a[1] - x, x - a[0]) / (a[1] - a[0])), high_half, upper);
          },
      .draw = draw_uniform,
  };
}

Real point_inside(Random& random, Args a) {
  const Real u = random.uniform();
  const Real centred = fma(u, 4, -2);
  const Real above = select(a[1] < infinity, fma(u, a[1] - a[0], a[0]), a[0] + exp(centred));
  const Real x = select(a[0] > -infinity, above, select(a[1] < infinity, a[1] - exp(centred), centred));
  return select(x > a[0], select(x < a[1], x, just_below(a[1])), just_above(a[0]));
}

Distribution flat() {
  return {
      .name = "Flat",
      .parameters = {{"low", any_real}, {"high", any_real}},
      .summary =
          "An improper prior, with density 1 between its ends, which may be infinite. It needs `low < high`. It cannot "
          "be sampled, so a model that draws from it needs tempering, and has no evidence.",
      .relations =
          [](Args a, const Require& require) {
            require({a[0] < a[1], 1, "the upper bound must be above the lower, {}, but is {}", {a[0], a[1]}});
          },
      .bounds = [](Args a) { return Bounds{a[0], a[1]}; },
      .log_density = [](Real x, Args a) { return log_indicator(x >= a[0] && x <= a[1], x); },
      .draw = point_inside,
      .improper = true,
  };
}

Distribution beta() {
  return {
      .name = "Beta",
      .parameters = {{"a", positive}, {"b", positive}},
      .summary = "Density proportional to `x^(a - 1) (1 - x)^(b - 1)`.",
      .range = {0, 1},
      .observable = [](Real x, Args a) { return (x > 0 || (x == 0 && a[0] <= 1)) && (x < 1 || (x == 1 && a[1] <= 1)); },
      .log_density = [](Real x, Args a) { return beta_log_density(x, 1 - x, a[0], a[1]); },
      .log_tail = [](Real x, Args a, Bool upper) { return log_beta_tail(a[0], a[1], x, 1 - to_double(x), upper); },
      .draw =
          [](Random& random, Args a) {
            const auto [smaller, flipped] = draw_beta(random, a[0], a[1]);
            return keep_fraction(select(flipped, 1 - smaller, smaller));
          },
  };
}

Real von_mises_log_normaliser(Real concentration) { return log_scaled_bessel(concentration) + 2 * half_log_two_pi; }

// Best and Fisher (1979), in terms of y = tan(angle / 2) so that no concentration causes cancellation. The wrapped
// Cauchy envelope is valid for any `least`, and this one is the best.
Real draw_von_mises(Random& random, Args a) {
  const Real twice = at_most(2 * a[1], format_of(a[1]).largest / 4);
  const Real least = 0.5 + 0.5 / (sqrt(fma(twice, twice, 1)) + twice);
  const Real width = sqrt(least / (least + twice));
  const Var<Real> tangent(random.builder(), 0);
  random.builder().repeat_until([&] {
    const Real y = width * tan_of_right_angles(random.symmetric());
    const Real g = fma(twice, y * y / fma(y, y, 1), least);
    tangent.set(y);
    return !(random.uniform() > g * exp(1 - g));
  });
  return clamp(fma(atan2(*tangent, 1), 2, a[0]), just_above(a[0] - pi), just_below(a[0] + pi));
}

Distribution von_mises() {
  return {
      .name = "VonMises",
      .parameters = {{"mean", finite}, {"concentration", nonnegative}},
      .summary =
          "Density proportional to `exp(concentration cos(x - mean))`. It scores any angle. Its draws lie within `pi` "
          "of the mean, and its CDF is theirs.",
      .bounds = [](Args a) { return Bounds{a[0] - pi, a[0] + pi}; },
      .observable = [](Real x, Args) { return is_finite(x); },
      .log_density = [](Real x,
                        Args a) { return -2 * a[1] * square(sin((x - a[0]) * 0.5)) - von_mises_log_normaliser(a[1]); },
      .log_tail =
          [](Real x, Args a, Bool upper) {
            return symmetric_tail(to_double(x) - a[0], upper, [&](Real angle) {
              return log_von_mises_integral(at_most(angle, pi), a[1]) - von_mises_log_normaliser(a.wide(1));
            });
          },
      .draw = draw_von_mises,
  };
}

}  // namespace

std::vector<Distribution> bounded_distributions() { return {uniform(), flat(), beta(), von_mises()}; }

}  // namespace mote::ir
