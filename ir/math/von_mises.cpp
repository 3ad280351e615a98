// The von Mises distribution's normaliser and tail.
#include "ir/math/coefficients.hpp"
#include "ir/math/special.hpp"
#include "ir/math/table.hpp"

namespace mote::ir {
namespace {

Real log_scaled_bessel_body(Real x) {
  const Bool near = x < 16;
  const Real value = choose(
      near, x.type(), [&] { return fits::bessel_near(square(x * (1.0 / 16))); },
      [&] { return fits::bessel_far(16 / x) / sqrt(x); });
  return log_in_range(value) - select(near, x, 0);
}

Real log_scaled_bessel_slope(Real x) {
  const Real z = square(at_most(x, 16) * (1.0 / 16));
  const Real v = 16 / at_least(x, 16);
  return select(x < 16, fits::bessel_near.slope(z) / fits::bessel_near(z) * x * (1.0 / 128) - 1,
                fma(v, fits::bessel_far.slope(v) / fits::bessel_far(v), 0.5) * v * (-1.0 / 16));
}

// cos(angle) - 1, without cancellation.
Real drop(Real angle) { return -2 * square(sin(angle * 0.5)); }

// The integrals from `angle` to pi of exp(concentration d) and of d times that, where d = cos(t) - cos(angle).
struct Integrals {
  Real mass;
  Real moment;
};

// Takahasi and Mori's (1974) tanh-sinh rule, over the stretch in which the integrand exceeds about exp(-40).
Integrals integrate(Real angle, Real concentration) {
  constexpr int half_nodes = 52;
  constexpr double spacing = 1.0 / 16;
  Builder& builder = angle.builder();
  const Real width = at_most(at_most(pi - angle, 12 / sqrt(concentration)), 80 / (concentration * sin(angle)));
  const Var<Real> mass(builder, 0);
  const Var<Real> moment(builder, 0);
  builder.for_range(-half_nodes, half_nodes + 1, [&](Int node) {
    const Real e = exp(to_real(node) * spacing);
    const Real odds = exp((e - 1 / e) * (pi / 2));
    const Real half = 0.5 * width * odds / (odds + 1);
    const Real d = -2 * sin(angle + half) * sin(half);
    const Real term = exp(concentration * d) * half / (odds + 1) * (e + 1 / e) * (pi * spacing);
    mass.set(*mass + term);
    moment.set(fma(term, d, *moment));
  });
  return {*mass, *moment};
}

}  // namespace

std::vector<MathFunction> von_mises_functions() {
  return {
      {.name = "log_scaled_bessel",
       .body = [](Operands x) { return log_scaled_bessel_body(x[0]); },
       .partials = [](Operands x, Real) { return Partials{log_scaled_bessel_slope(x[0])}; },
       .placement = Placement::called},
      {.name = "log_von_mises_integral",
       .body = [](Operands x) { return fma(x[1], drop(x[0]), log(integrate(x[0], x[1]).mass)); },
       .partials =
           [](Operands x, Real result) {
             return Partials{-exp(x[1] * drop(x[0]) - result),
                             drop(x[0]) + call_real("von_mises_mean_drop", {x[0], x[1]})};
           },
       .placement = Placement::called},
      {.name = "von_mises_mean_drop",
       .body =
           [](Operands x) {
             const auto [mass, moment] = integrate(x[0], x[1]);
             return moment / mass;
           },
       .placement = Placement::called},
  };
}

Real log_scaled_bessel(Real x) { return call_wide("log_scaled_bessel", {x}); }

Real log_von_mises_integral(Real angle, Real concentration) {
  return call_wide("log_von_mises_integral", {angle, concentration});
}

}  // namespace mote::ir
