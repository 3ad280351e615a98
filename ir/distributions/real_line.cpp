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
  return {normal(), cauchy(), student_t(), laplace(), logistic(), gumbel()};
}

}  // namespace mote::ir
