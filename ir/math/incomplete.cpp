// The logs of the incomplete beta and gamma functions. One routine serves both, since the gamma function is the
// limit of the beta function as one shape grows.
#include "ir/math/special.hpp"
#include "ir/math/table.hpp"

namespace mote::ir {
namespace {

// I_x(a, b), with x and y = 1 - x scaled so that they stay in range in that limit.
struct Point {
  Real a;
  Real b;
  Real bx;
  Real ay;

  [[nodiscard]] Real excess() const { return bx - ay; }
  // a b / (a + b)
  [[nodiscard]] Real size() const { return at_most(a, b) * (at_least(a, b) / (a + b)); }
  [[nodiscard]] Point mirrored(Bool mirror) const {
    return {select(mirror, b, a), select(mirror, a, b), select(mirror, ay, bx), select(mirror, bx, ay)};
  }
};

// Stands for an infinite shape.
constexpr double endless = 1e150;
// Within 4 standard deviations of the mean the continued fraction takes about the cube root of the size in steps,
// times 10. Past this size an expansion takes over there, whose error is about size^-1.5 / 100.
constexpr double largest_size = 1e6;
constexpr int most_steps = 4000;
// Below this a tail is proportional to its shape, and too small to be found as the complement of the other.
constexpr double least_shape = 1e-8;

// log(x^a y^b / B(a, b))
Real log_prefactor(const Point& p) {
  const Real n = p.a + p.b;
  const Real peak = log_poisson_peak(p.a) + log_poisson_peak(p.b) - log_poisson_peak(n);
  return peak + log(p.size()) - deviance(p.a, p.bx * (n / p.b), p.excess()) -
         deviance(p.b, p.ay * (n / p.a), -p.excess());
}

// DiDonato and Morris (1992), equation 40, by Lentz's method. It divides the prefactor to give I_x(a, b).
Real continued_fraction(const Point& p) {
  Builder& builder = p.a.builder();
  const Real x = p.bx / p.b;
  const Real lead = 1 - p.excess();
  const Var<Real> value(at_least(p.a / (p.a + 1) * lead, 1e-100));
  const Var<Real> forward(*value);
  const Var<Real> backward(builder, 0);
  const Var<Real> step(builder, 0);
  builder.repeat_until([&] {
    const Real before = *step;
    const Real m = before + 1;
    const Real odd = 1 / (p.a + (m + before));
    const Real shared = m * ((p.b - m) * x);
    const Real numerator = (p.a + before) * odd * ((p.a + p.b + before) * x * odd) * shared;
    const Real denominator = fma(shared, odd, m) + (p.a + m) / (p.a + fma(m, 2, 1)) * fma(m, 2 - x, lead);
    backward.set(1 / fma(numerator, *backward, denominator));
    forward.set(denominator + numerator / *forward);
    const Real change = *forward * *backward;
    value.set(*value * change);
    step.set(m);
    return !(abs(change - 1) > 4e-16) || m >= most_steps;
  });
  return *value;
}

// Barndorff-Nielsen's (1986) modified signed root of the deviance, expanded about the mean.
Real log_central_tail(const Point& p) {
  const auto cubic_part = [&](Real shape, Real excess) {
    const Real t = excess / shape;
    return fma(fma(fma(fma(t, -2.0 / 7, 1.0 / 3), t, -0.4), t, 0.5), t, -2.0 / 3) * square(p.size() / shape);
  };
  const Real root = sqrt(p.size());
  const Real u = p.excess() / root;
  const Real skew = (cubic_part(p.a, p.excess()) - cubic_part(p.b, -p.excess())) / root;
  const Real g = skew * u;
  const Real s = sqrt(1 + g);
  return log_normal_cdf(u * s - skew * fma(fma(g, 1.0 / 3, -0.5), g, 1) / (2 * s));
}

Real log_lower_tail(const Point& given) {
  const Real a = at_least(given.a, least_shape * at_most(given.b, 1));
  const Real b = at_least(given.b, least_shape * at_most(given.a, 1));
  const Point p{a, b, given.bx * (b / given.b), given.ay * (a / given.a)};
  const Real tail = choose(
      p.size() > largest_size && square(p.excess()) < 16 * p.size(), Machine::f64, [&] { return log_central_tail(p); },
      [&] {
        const Bool mirror = p.excess() > p.ay / a - p.bx / b;
        const Point near = p.mirrored(mirror);
        const Real prefactor = log_prefactor(near);
        const Real direct = select(prefactor == -infinity, prefactor, prefactor - log(continued_fraction(near)));
        return except(at_most(direct, 0), mirror, [&] { return log_complement(at_most(direct, 0)); });
      });
  return except(tail * (given.a / a), given.b < b, [&] { return tail + log(given.b / b); });
}

Real call_tail(const Point& p, Real upper) {
  const Point side = p.mirrored(upper != 0);
  return call_real("log_incomplete_beta", {side.a, side.b, side.bx, side.ay});
}

Point gamma_point(Real shape, Real x) { return {shape, like(x, endless), at_most(x, endless * 1e-20), shape}; }

Real gamma_tail(Real shape, Real x, Real upper) {
  const Point p = gamma_point(shape, x);
  return call_tail(p, upper) + select(upper != 0, p.bx - x, 0);
}

Point beta_point(Real a, Real b, Real x, Real y) { return {a, b, b * x, a * y}; }

// A central difference, on the scale over which a tail changes with its shape.
Real shape_slope(Real shape, const std::function<Real(Real)>& tail) {
  const Real step = 1e-4 * at_most(shape, sqrt(shape));
  return (tail(shape + step) - tail(shape - step)) / ((shape + step) - (shape - step));
}

// The derivative of the log of a tail with respect to the logit of x.
Real logit_slope(const Point& p, Real upper, Real tail) {
  return select(upper != 0, like(tail, -1), 1) * exp(log_prefactor(p) - tail);
}

Real as_number(Real model, Bool flag) { return select(flag, like(model, 1), 0); }

}  // namespace

std::vector<MathFunction> incomplete_functions() {
  return {
      {.name = "log_incomplete_beta",
       .body = [](Operands x) { return log_lower_tail({x[0], x[1], x[2], x[3]}); },
       .placement = Placement::called},
      {.name = "log_gamma_tail",
       .body = [](Operands x) { return gamma_tail(x[0], x[1], x[2]); },
       .partials =
           [](Operands x, Real result) {
             return Partials{shape_slope(x[0], [&](Real shape) { return gamma_tail(shape, x[1], x[2]); }),
                             logit_slope(gamma_point(x[0], x[1]), x[2], result) / x[1], 0};
           }},
      // As y is 1 - x, the derivative with respect to the logit may be shared between them.
      {.name = "log_beta_tail",
       .body = [](Operands x) { return call_tail(beta_point(x[0], x[1], x[2], x[3]), x[4]); },
       .partials =
           [](Operands x, Real result) {
             const Real slope = logit_slope(beta_point(x[0], x[1], x[2], x[3]), x[4], result);
             return Partials{
                 shape_slope(x[0], [&](Real a) { return call_tail(beta_point(a, x[1], x[2], x[3]), x[4]); }),
                 shape_slope(x[1], [&](Real b) { return call_tail(beta_point(x[0], b, x[2], x[3]), x[4]); }),
                 slope / x[2], -slope / x[3], 0};
           }},
  };
}

Real log_gamma_tail(Real shape, Real x, Bool upper) {
  return call_wide("log_gamma_tail", {shape, x, as_number(x, upper)});
}

Real log_beta_tail(Real a, Real b, Real x, Real y, Bool upper) {
  return call_wide("log_beta_tail", {a, b, x, y, as_number(x, upper)});
}

}  // namespace mote::ir
