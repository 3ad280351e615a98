// Distributions on the positive numbers.
#include "ir/distributions/formulas.hpp"
#include "ir/distributions/samplers.hpp"

namespace mote::ir {
namespace {

constexpr Range from_zero{.low = 0};
constexpr Range above_zero{.low = 0, .open = true};

// For a density that vanishes at 0 once the first argument exceeds `most`.
auto at_zero_up_to(double most) {
  return [most](Real x, Args a) { return x < infinity && (x > 0 || (x == 0 && a[0] <= most)); };
}

Distribution exponential() {
  return {
      .name = "Exponential",
      .parameters = {{"rate", positive}},
      .summary = "Density `rate exp(-rate x)`.",
      .range = from_zero,
      .log_density = [](Real x, Args a) { return log_parameter(a[0]) - a[0] * x; },
      .log_tail = [](Real x, Args a, Bool upper) { return either_tail(-a[0] * x, true, upper); },
      .quantile = [](Real log_p, Args a, Bool upper) { return -either_tail(log_p, upper, true) / a[0]; },
      .draw = [](Random& random, Args a) { return keep_positive(random.exponential() * (1 / a[0])); },
  };
}

Distribution gamma() {
  return {
      .name = "Gamma",
      .parameters = {{"shape", positive}, {"rate", positive}},
      .summary = "Density proportional to `x^(shape - 1) exp(-rate x)`, with mean `shape / rate`.",
      .range = from_zero,
      .observable = at_zero_up_to(1),
      .log_density = [](Real x, Args a) { return gamma_log_density(x, a[0], a[1]); },
      .log_tail = [](Real x, Args a, Bool upper) { return log_gamma_tail(a[0], a.wide(1) * x, upper); },
      .draw = [](Random& random, Args a) { return keep_positive(draw_gamma(random, a[0]).value() / a[1]); },
  };
}

Distribution inverse_gamma() {
  return {
      .name = "InverseGamma",
      .parameters = {{"shape", positive}, {"scale", positive}},
      .summary = "The law of `1 / y`, where `y ~ Gamma(shape, scale)`.",
      .range = above_zero,
      .log_density = [](Real x, Args a) { return fma(log(x), -2, gamma_log_density(1 / x, a[0], a[1])); },
      .log_tail = [](Real x, Args a, Bool upper) { return log_gamma_tail(a[0], a.wide(1) / x, !upper); },
      .draw = [](Random& random, Args a) { return keep_positive(a[1] / draw_gamma(random, a[0]).value()); },
  };
}

Distribution chi_squared() {
  return {
      .name = "ChiSquared",
      .parameters = {{"df", positive}},
      .summary = "The same as `Gamma(df / 2, 1 / 2)`.",
      .range = from_zero,
      .observable = at_zero_up_to(2),
      .log_density = [](Real x, Args a) { return gamma_log_density(x, a[0] * 0.5, like(x, 0.5)); },
      .log_tail = [](Real x, Args a, Bool upper) { return log_gamma_tail(a[0] * 0.5, x * 0.5, upper); },
      .draw = [](Random& random, Args a) { return keep_positive(2 * draw_gamma(random, a[0] * 0.5).value()); },
  };
}

Distribution log_normal() {
  return {
      .name = "LogNormal",
      .parameters = {{"mu", finite}, {"sigma", positive}},
      .summary = "The law of `exp(y)`, where `y ~ Normal(mu, sigma)`.",
      .range = above_zero,
      .log_density =
          [](Real x, Args a) {
            const Real y = log(x);
            return normal_log_density(standardise(y, a[0], a[1]), a[1]) - y;
          },
      .log_tail = [](Real x, Args a,
                     Bool upper) { return log_normal_cdf(negated_if(upper, standardise(log(x), a[0], a[1]))); },
      .quantile = [](Real log_p, Args a,
                     Bool upper) { return exp(fma(negated_if(upper, normal_quantile(log_p)), a[1], a[0])); },
      .draw = [](Random& random, Args a) { return keep_positive(exp(fma(random.normal(), a[1], a[0]))); },
  };
}

Distribution half_normal() {
  return {
      .name = "HalfNormal",
      .parameters = {{"sd", positive}},
      .summary = "The law of `abs(y)`, where `y ~ Normal(0, sd)`.",
      .range = from_zero,
      .log_density = [](Real x, Args a) { return normal_log_density(x * (1 / a[0]), a[0]) + log_two; },
      .log_tail =
          [](Real x, Args a, Bool upper) {
            const Real z = x / a[0];
            const Real smaller = choose(
                z > 0.5, z.type(), [&] { return log_normal_cdf(-z) + log_two; },
                [&] { return log(erf(z * (std::numbers::sqrt2 / 2))); });
            return either_tail(smaller, z > 0.5, upper);
          },
      .draw = [](Random& random, Args a) { return keep_positive(abs(random.normal()) * a[0]); },
  };
}

Distribution half_cauchy() {
  return {
      .name = "HalfCauchy",
      .parameters = {{"scale", positive}},
      .summary = "The law of `abs(y)`, where `y ~ Cauchy(0, scale)`.",
      .range = from_zero,
      .log_density = [](Real x, Args a) { return cauchy_log_density(x, a[0], 2); },
      .log_tail =
          [](Real x, Args a, Bool upper) {
            const Bool far = x > a[0];
            return either_tail(log(atan2(select(far, a[0], x), select(far, x, a[0])) * (2 / pi)), far, upper);
          },
      .draw = [](Random& random, Args a) { return keep_positive(tan_of_right_angles(random.uniform()) * a[0]); },
  };
}

Real log_of_ratio(Real x, Real scale) { return log(x) - log_parameter(scale); }

Distribution weibull() {
  return {
      .name = "Weibull",
      .parameters = {{"shape", positive}, {"scale", positive}},
      .summary = "CDF `1 - exp(-(x / scale)^shape)`.",
      .range = from_zero,
      .observable = at_zero_up_to(1),
      .log_density =
          [](Real x, Args a) {
            const Real t = log_of_ratio(x, a[1]);
            const Real power = (a[0] - 1) * select(x == 0 && a[0] == 1, 0, t);
            return power - exp(a[0] * t) - log_parameter(a[1]) + log_parameter(a[0]);
          },
      .log_tail = [](Real x, Args a, Bool upper) { return extreme_value_tail(a[0] * log_of_ratio(x, a[1]), upper); },
      .quantile =
          [](Real log_p, Args a, Bool upper) {
            return a[1] * exp(select(!upper && log_p < -40, log_p, log(-either_tail(log_p, upper, true))) / a[0]);
          },
      .draw = [](Random& random,
                 Args a) { return keep_positive(a[1] * exp(log_in_range(random.exponential()) * (1 / a[0]))); },
  };
}

Distribution frechet() {
  return {
      .name = "Frechet",
      .parameters = {{"shape", positive}, {"scale", positive}},
      .summary = "CDF `exp(-(x / scale)^-shape)`.",
      .range = above_zero,
      .log_density =
          [](Real x, Args a) {
            const Real t = at_most(-a[0] * log_of_ratio(x, a[1]), 1000);
            return t - exp(t) - log(x) + log_parameter(a[0]);
          },
      .log_tail = [](Real x, Args a, Bool upper) { return extreme_value_tail(-a[0] * log_of_ratio(x, a[1]), !upper); },
      .draw = [](Random& random,
                 Args a) { return keep_positive(a[1] * exp(log_in_range(random.exponential()) * (-1 / a[0]))); },
  };
}

Distribution log_logistic() {
  return {
      .name = "LogLogistic",
      .parameters = {{"shape", positive}, {"scale", positive}},
      .summary = "CDF `1 / (1 + (x / scale)^-shape)`.",
      .range = above_zero,
      .log_density =
          [](Real x, Args a) {
            const Real t = -abs(a[0] * log_of_ratio(x, a[1]));
            return fma(softplus(t), -2, t) - log(x) + log_parameter(a[0]);
          },
      .log_tail = [](Real x, Args a,
                     Bool upper) { return -softplus(negated_if(!upper, a[0] * log_of_ratio(x, a[1]))); },
      .draw = [](Random& random, Args a) { return keep_positive(a[1] * exp(logit(random.uniform()) * (1 / a[0]))); },
  };
}

// log(x / least), which keeps its digits just above the least value.
Real log_above(Real x, Real least) {
  const Real excess = at_least(x - least, 0) / least;
  return except(log1p(excess), excess == infinity, [&] { return log_of_ratio(x, least); });
}

Distribution pareto() {
  return {
      .name = "Pareto",
      .parameters = {{"min", positive}, {"shape", positive}},
      .summary = "CDF `1 - (min / x)^shape`, for `x >= min`.",
      .range = above_zero,
      .bounds = [](Args a) { return Bounds{a[0], infinity}; },
      .log_density =
          [](Real x, Args a) {
            return log_indicator(x >= a[0], x) - a[1] * at_least(log_of_ratio(x, a[0]), 0) - log(x) +
                   log_parameter(a[1]);
          },
      .log_tail = [](Real x, Args a, Bool upper) { return either_tail(-a[1] * log_above(x, a[0]), true, upper); },
      .draw =
          [](Random& random, Args a) {
            const Real x = a[0] * exp(random.exponential() * (1 / a[1]));
            return clamp(x, just_above(a[0]), format_of(x).largest);
          },
  };
}

}  // namespace

std::vector<Distribution> positive_distributions() {
  return {exponential(), gamma(),   inverse_gamma(), chi_squared(),  log_normal(), half_normal(),
          half_cauchy(), weibull(), frechet(),       log_logistic(), pareto()};
}

}  // namespace mote::ir
