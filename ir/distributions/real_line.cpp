// Distributions on the whole real line.
#include "ir/distributions/formulas.hpp"
#include "ir/distributions/samplers.hpp"

namespace mote::ir {
namespace {

Real score(Real x, Args a) { return standardise(x, a[0], a[1]); }

Distribution normal() {
  return {
      .name = "Normal",
      .parameters = {{"mean", finite}, {"sd", positive}},
      .summary = "Density `exp(-z^2 / 2) / (sd sqrt(2 pi))`, where `z = (x - mean) / sd`.",
      .log_density = [](Real x, Args a) { return normal_log_density(score(x, a), a[1]); },
      .log_tail = [](Real x, Args a, Bool upper) { return log_normal_cdf(negated_if(upper, score(x, a))); },
      .log_mass_between =
          [](Real from, Real to, Args a) {
            return log_normal_mass(score(from, a), score(to, a), (to - from) * (1 / a[1]));
          },
      .quantile = [](Real log_p, Args a,
                     Bool upper) { return fma(negated_if(upper, normal_quantile(log_p)), a[1], a[0]); },
      .draw = [](Random& random, Args a) { return located(a[0], a[1], random.normal()); },
  };
}

Distribution cauchy() {
  return {
      .name = "Cauchy",
      .parameters = {{"loc", finite}, {"scale", positive}},
      .summary = "Density `1 / (pi scale (1 + z^2))`, where `z = (x - loc) / scale`.",
      .log_density = [](Real x, Args a) { return cauchy_log_density(x - a[0], a[1], 1); },
      .log_tail =
          [](Real x, Args a, Bool upper) {
            return symmetric_tail(score(x, a), upper, [](Real z) { return log(atan2(1, z) * (1 / pi)); });
          },
      .quantile =
          [](Real log_p, Args a, Bool upper) {
            const Bool far_side = log_p > -log_two;
            const Real p = select(far_side, -expm1(log_p), exp(log_p));
            return a[0] - negated_if(far_side ^ upper, a[1] / tan(pi * p));
          },
      .draw = [](Random& random, Args a) { return located(a[0], a[1], tan_of_right_angles(random.symmetric())); },
  };
}

// log P(T > z), for z >= 0. The tail is a power law long before the square overflows, and the slight shift keeps the
// derivative defined at 0.
Real student_tail(Real z, Real df) {
  const Real w = to_double(z) / sqrt(to_double(df)) + 1e-100;
  const Real capped = at_most(w, 1e100);
  const Real inverse = 1 / fma(capped, capped, 1);
  const Real both = log_beta_tail(df * 0.5, 0.5, inverse, capped * capped * inverse, false);
  return except(both, w > capped, [&] { return both - df * log(w / capped); }) - log_two;
}

Distribution student_t() {
  return {
      .name = "StudentT",
      .parameters = {{"df", positive}, {"loc", finite}, {"scale", positive}},
      .summary = "Density proportional to `(1 + z^2 / df)^(-(df + 1) / 2)`, where `z = (x - loc) / scale`.",
      .log_density =
          [](Real x, Args a) {
            const Real width = a[2] * sqrt(a[0]);
            return (a[0] + 1) * -0.5 * log1p_square(standardise(x, a[1], width)) - log(width) -
                   log_beta(a[0] * 0.5, 0.5);
          },
      .log_tail =
          [](Real x, Args a, Bool upper) {
            return symmetric_tail(standardise(x, a[1], a[2]), upper, [&](Real z) { return student_tail(z, a[0]); });
          },
      // Bailey (1994), "Polar generation of random variates with the t-distribution".
      .draw =
          [](Random& random, Args a) {
            const Real exponent = random.exponential() * (2 / a[0]);
            const Real radius =
                except(sqrt(a[0] * expm1(exponent)), exponent > 40, [&] { return sqrt(a[0]) * exp(exponent * 0.5); });
            const Real x = fma(a[2], radius * random.cosine(), a[1]);
            return clamp(x, -format_of(x).largest, format_of(x).largest);
          },
  };
}

// log P(Z < -h) for a standard skew normal Z, where neither h nor its shape is negative. The trapezoidal rule in
// t - exp(-t) (Takahasi and Mori, 1974) keeps its digits where a difference with Owen's T would cancel.
Real thin_tail(Real h, Real shape) {
  constexpr int half_nodes = 31;
  constexpr double spacing = 0.125;
  const Real curvature = fma(shape, shape, 1);
  const Real width = 1 / fma(h, curvature, sqrt(curvature));
  const Real edge = log_normal_cdf(-shape * h);
  const Var<Real> sum(like(h, 0));
  h.builder().for_range(-half_nodes, half_nodes + 1, [&](Int node) {
    const Real t = to_real(node, Machine::f64) * spacing;
    const Real step = exp(t - exp(-t));
    const Real u = width * step;
    const Real fall = at_most(log_normal_cdf(-shape * (h + u)) - edge, 0) - u * fma(u, 0.5, h);
    sum.set(*sum + exp(fall) * step * (1 + exp(-t)));
  });
  return edge + fma(h * -0.5, h, log_two - half_log_two_pi) + log(*sum * width * spacing);
}

Real skew_normal_tail(Real x, Args a, Bool upper) {
  // Far enough that the tail is 0, and near enough that the squares are finite.
  constexpr double farthest = 1e70;
  const Real z = to_double(score(x, a));
  const Real h = at_most(negated_if(z < 0, z), farthest);
  const Real thin = thin_tail(h, at_most(negated_if(a[2] < 0, a.wide(2)), farthest));
  const Real both = log_two + log_normal_cdf(-h);
  const Real beyond = select((z < 0) ^ (a[2] < 0), thin, both + log1p(-exp(at_most(thin - both, -log_two))));
  return to_working(either_tail(beyond, z >= 0, upper));
}

Distribution skew_normal() {
  return {
      .name = "SkewNormal",
      .parameters = {{"loc", finite}, {"scale", positive}, {"shape", finite}},
      .summary =
          "Density `2 phi(z) Phi(shape z) / scale`, where `z = (x - loc) / scale`, and `phi` and `Phi` are the "
          "standard normal's density and CDF.",
      .log_density =
          [](Real x, Args a) {
            const Real z = score(x, a);
            return normal_log_density(z, a[1]) + log_two + log_normal_cdf(select(is_finite(z), a[2] * z, 0));
          },
      .log_tail = skew_normal_tail,
      // Azzalini (1985): a normal variate keeps its sign with probability Phi(shape z).
      .draw =
          [](Random& random, Args a) {
            const Real z = random.normal();
            return located(a[0], a[1], negated_if(random.normal() > a[2] * z, z));
          },
  };
}

// The log of the density over the rate, which is also what the CDF lacks of the normal part's.
Real log_delayed_mass(Real x, Args a) {
  const Real z = to_double(score(x, a));
  const Real lag = at_most(a.wide(1) * a.wide(2), 1e150);
  // Where the normal tail and the exponential factor would cancel, Mills' ratio is 1 / gap to within 3 / gap^4.
  const Real gap = at_least(lag - z, 1000);
  const Real far = z * z * -0.5 - half_log_two_pi - log(gap + 1 / gap);
  return select(lag - z > 1000, far, lag * (lag * 0.5 - z) + log_normal_cdf(z - lag));
}

Distribution ex_gaussian() {
  return {
      .name = "ExGaussian",
      .parameters = {{"mean", finite}, {"sd", positive}, {"rate", positive}},
      .summary = "The law of the sum of draws from `Normal(mean, sd)` and `Exponential(rate)`.",
      .log_density = [](Real x, Args a) { return to_working(log_delayed_mass(x, a)) + log_parameter(a[2]); },
      .log_tail =
          [](Real x, Args a, Bool upper) {
            const Real z = to_double(score(x, a));
            const Real delayed = log_delayed_mass(x, a);
            const Real above = at_most(log_add(log_normal_cdf(-z), delayed), 0);
            const Real normal = log_normal_cdf(z);
            const Real below = normal + log_complement(select(delayed < normal, delayed - normal, -1e-300));
            const Bool right = above < -log_two;
            return to_working(either_tail(select(right, above, below), right, upper));
          },
      .draw =
          [](Random& random, Args a) {
            const Real start = located(a[0], a[1], random.normal());
            return located(start, 1 / a[2], random.exponential());
          },
  };
}

Distribution laplace() {
  return {
      .name = "Laplace",
      .parameters = {{"loc", finite}, {"scale", positive}},
      .summary = "Density `exp(-abs(z)) / (2 scale)`, where `z = (x - loc) / scale`.",
      .log_density = [](Real x, Args a) { return -log_two - abs(score(x, a)) - log_parameter(a[1]); },
      .log_tail = [](Real x, Args a,
                     Bool upper) { return symmetric_tail(score(x, a), upper, [](Real z) { return -log_two - z; }); },
      .draw =
          [](Random& random, Args a) {
            const Real size = random.exponential();
            return located(a[0], a[1], negated_if(random.bits() < 0, size));
          },
  };
}

Distribution logistic() {
  return {
      .name = "Logistic",
      .parameters = {{"loc", finite}, {"scale", positive}},
      .summary = "CDF `sigmoid((x - loc) / scale)`.",
      .log_density =
          [](Real x, Args a) {
            const Real z = -abs(score(x, a));
            return fma(softplus(z), -2, z) - log_parameter(a[1]);
          },
      .log_tail = [](Real x, Args a, Bool upper) { return -softplus(negated_if(!upper, score(x, a))); },
      .draw =
          [](Random& random, Args a) {
            const Real u = random.uniform();
            return located(a[0], a[1], log_in_range(u / (1 - u)));
          },
  };
}

Distribution gumbel() {
  return {
      .name = "Gumbel",
      .parameters = {{"loc", finite}, {"scale", positive}},
      .summary = "The law of a maximum, with CDF `exp(-exp(-(x - loc) / scale))`.",
      .log_density =
          [](Real x, Args a) {
            const Real t = at_most(-score(x, a), 1000);
            return t - exp(t) - log_parameter(a[1]);
          },
      .log_tail = [](Real x, Args a, Bool upper) { return extreme_value_tail(-score(x, a), !upper); },
      .draw = [](Random& random, Args a) { return located(a[0], a[1], -log_in_range(random.exponential())); },
  };
}

}  // namespace

std::vector<Distribution> real_line_distributions() {
  return {normal(), cauchy(), student_t(), skew_normal(), ex_gaussian(), laplace(), logistic(), gumbel()};
}

}  // namespace mote::ir
