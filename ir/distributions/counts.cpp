// Distributions of counts. Densities take the saddle-point form, which keeps its digits at any count and in float.
#include "ir/distributions/formulas.hpp"
#include "ir/distributions/samplers.hpp"

namespace mote::ir {
namespace {

constexpr Range counts{.low = 0};

Real wide(Int count) { return to_real(count, Machine::f64); }

// mean - count, found in double because a float may not hold the count.
Real excess_over(Real mean, Int count) { return to_working(to_double(mean) - wide(count)); }

Bounds up_to_trials(Args a) { return {0, a.wide(0)}; }

// log Binomial(k; n, p) in the type of p, where q is 1 - p. The excess comes from the side that has more digits.
Real binomial_log_density(Int k, Int n, Real p, Real q) {
  const Int others = max(n - k, 0);
  const Real excess = select(p > q, fma(-wide(n), q, wide(others)), fma(wide(n), p, -wide(k)));
  const Machine type = p.type();
  return log_binomial_term(to_real(k, type), to_real(others, type), p, q, to_real(excess, type)) +
         log_indicator(k <= n, p);
}

Real binomial_log_tail(Int k, Int n, Real p, Real q, Bool upper) {
  return log_beta_tail(wide(k) + 1, wide(max(n - k, 1)), p, q, !upper);
}

Distribution binomial() {
  return {
      .name = "Binomial",
      .parameters = {{"n", trials}, {"p", probability}},
      .summary = "The number of successes in `n` trials, each with probability `p`.",
      .domain = Domain::integer,
      .range = counts,
      .bounds = up_to_trials,
      .supports = [](Int k,
                     Args a) { return k <= a.integer(0) && (a[1] > 0 || k == 0) && (a[1] < 1 || k == a.integer(0)); },
      .log_density = [](Int k, Args a) { return binomial_log_density(k, a.integer(0), a[1], 1 - a[1]); },
      .log_tail = [](Int k, Args a,
                     Bool upper) { return binomial_log_tail(k, a.integer(0), a.wide(1), 1 - a.wide(1), upper); },
      .draw = [](Random& random, Args a) { return draw_binomial(random, a.integer(0), chance_of(a[1])); },
  };
}

// Beyond this the smaller probability nears underflow, and its log is the logit to every digit.
Real bounded_logit(Real logit) { return logit.single() ? clamp(logit, -60, 60) : clamp(logit, -600, 600); }

// What bounding the logit left out of the log probability of `successes` and `failures`.
Real beyond_bound(Real logit, Int successes, Int failures) {
  const Real cut = logit - bounded_logit(logit);
  const Int unlikely = select(logit < 0, successes, failures);
  return to_real(unlikely, logit.type()) * select(unlikely > 0, -abs(cut), 0);
}

Distribution binomial_logit() {
  return {
      .name = "BinomialLogit",
      .parameters = {{"n", trials}, {"logit", any_real}},
      .summary = "The same as `Binomial(n, sigmoid(logit))`, without rounding that probability.",
      .domain = Domain::integer,
      .range = counts,
      .bounds = up_to_trials,
      .supports =
          [](Int k, Args a) {
            return k <= a.integer(0) && (a[1] > -infinity || k == 0) && (a[1] < infinity || k == a.integer(0));
          },
      .log_density =
          [](Int k, Args a) {
            const Real odds = exp(bounded_logit(a[1]));
            const Real q = 1 / (odds + 1);
            return binomial_log_density(k, a.integer(0), odds * q, q) + beyond_bound(a[1], k, a.integer(0) - k);
          },
      .log_tail =
          [](Int k, Args a, Bool upper) {
            const Real logit = bounded_logit(a.wide(1));
            return binomial_log_tail(k, a.integer(0), sigmoid(logit), sigmoid(-logit), upper) +
                   beyond_bound(a.wide(1), select(upper, k + 1, 0), select(upper, 0, a.integer(0) - k));
          },
      .draw = [](Random& random,
                 Args a) { return draw_binomial(random, a.integer(0), {sigmoid(-abs(a[1])), a[1] > 0}); },
  };
}

// By Bayes' rule at the posterior mean p: the binomial's probability, times the prior density, over the posterior's.
Real beta_binomial_log_density(Real k, Real others, Real a, Real b) {
  const Real total = k + others + a + b;
  const Real p = (a + k) / total;
  const Real q = (b + others) / total;
  const Real excess = fma(a / total, others, -(b / total) * k);
  const Real posterior = log_poisson_peak(a + k) + log_poisson_peak(b + others) - log_poisson_peak(total);
  return log_binomial_term(k, others, p, q, excess) + log_binomial_term(a, b, p, q, -excess) - posterior +
         log(a / (a + k) * (b / (b + others) * (total / (a + b))));
}

// P(X <= k) is the chance that a Beta(a, b) lies below a Beta(k + 1, n - k). This integrates the tail of the wider
// over the narrower, by the trapezoid rule in the logit, with nodes that spread out from the integrand's peak.
Real beta_binomial_integral(Real k, Real others, Real a, Real b) {
  constexpr int half_nodes = 60;
  constexpr double spacing = 1.0 / 16;
  const Real c = k + 1;
  const Bool over_prior = 1 / a + 1 / b < 1 / c + 1 / others;
  const Real first = select(over_prior, a, c);
  const Real second = select(over_prior, b, others);
  const Real centre = log((a + c) / (b + others));
  const Real reach = 2 * sqrt(1 / (a + c) + 1 / (b + others));
  const auto log_integrand = [&](Real s) {
    const Real p = sigmoid(s);
    const Real q = sigmoid(-s);
    return log_binomial_term(first, second, p, q, fma(second, p, -first * q)) +
           log_beta_tail(select(over_prior, c, a), select(over_prior, others, b), p, q, over_prior);
  };
  const Real peak = log_integrand(centre);
  const Real sum = sum_over(k.builder(), 2 * half_nodes + 1, [&](Int node) {
    const Real e = exp(wide(node - half_nodes) * spacing);
    return exp(log_integrand(fma(reach, e - 1 / e, centre)) - peak) * (e + 1 / e);
  });
  return peak + log(sum * reach * spacing * first * (second / (first + second)));
}

Real beta_binomial_log_tail(Int k, Args args, Bool upper) {
  constexpr int most_terms = 128;
  Builder& builder = args.builder();
  const Int n = args.integer(0);
  // Counting failures instead turns the tail that lies away from the mean into a lower one.
  const Bool mirror = wide(k) >= wide(n) * (args.wide(1) / (args.wide(1) + args.wide(2)));
  const Int last = select(mirror, n - k - 1, k);
  const Real a = select(mirror, args.wide(2), args.wide(1));
  const Real b = select(mirror, args.wide(1), args.wide(2));
  const auto term = [&](Int j) { return beta_binomial_log_density(wide(j), wide(n - j), a, b); };
  const Real smaller = choose(
      last < most_terms, Machine::f64,
      [&] {
        const Real edge = term(last);
        const Var<Real> sum(like(edge, 1));
        builder.for_range(0, last, [&](Int j) { sum.set(*sum + exp(term(j) - edge)); });
        return edge + log(*sum);
      },
      [&] { return beta_binomial_integral(wide(last), wide(n - last), a, b); });
  return either_tail(at_most(smaller, 0), mirror, upper);
}

Distribution beta_binomial() {
  return {
      .name = "BetaBinomial",
      .parameters = {{"n", trials}, {"a", positive}, {"b", positive}},
      .summary = "The law of a `Binomial(n, p)` draw, where `p ~ Beta(a, b)`.",
      .domain = Domain::integer,
      .range = counts,
      .bounds = up_to_trials,
      .supports = [](Int k, Args a) { return k <= a.integer(0); },
      .log_density =
          [](Int k, Args a) {
            return beta_binomial_log_density(wide(k), wide(max(a.integer(0) - k, 0)), a.wide(1), a.wide(2)) +
                   log_indicator(k <= a.integer(0), a[1]);
          },
      .log_tail = beta_binomial_log_tail,
      .draw = [](Random& random, Args a) { return draw_binomial(random, a.integer(0), draw_beta(random, a[1], a[2])); },
  };
}

Bool needs_positive_mean(Int k, Args a) { return a[0] > 0 || k == 0; }

Distribution poisson() {
  return {
      .name = "Poisson",
      .parameters = {{"rate", nonnegative}},
      .summary = "Probability `rate^x exp(-rate) / x!`.",
      .domain = Domain::integer,
      .range = counts,
      .draw_limit = DrawLimit{.most = largest_poisson_rate},
      .supports = needs_positive_mean,
      .log_density =
          [](Int k, Args a) { return log_poisson_peak(to_real(k)) - deviance(to_real(k), a[0], excess_over(a[0], k)); },
      .log_tail = [](Int k, Args a, Bool upper) { return log_gamma_tail(wide(k) + 1, a[0], !upper); },
      .draw = [](Random& random, Args a) { return draw_poisson(random, a[0]); },
  };
}

Distribution negative_binomial() {
  return {
      .name = "NegativeBinomial",
      .parameters = {{"mean", nonnegative}, {"dispersion", positive}},
      .summary = "A Poisson count whose rate is gamma distributed, with variance `mean + mean^2 / dispersion`.",
      .domain = Domain::integer,
      .range = counts,
      .draw_limit = DrawLimit{.most = 1e16},
      .supports = needs_positive_mean,
      .log_density =
          [](Int k, Args a) {
            const Real x = to_real(k);
            const Real inverse = 1 / (a[0] + a[1]);
            const Real q = a[1] * inverse;
            return log_binomial_term(x, a[1], a[0] * inverse, q, q * excess_over(a[0], k)) + log(a[1] / (x + a[1]));
          },
      .log_tail =
          [](Int k, Args a, Bool upper) {
            const Real sum = a.wide(0) + a[1];
            return log_beta_tail(a[1], wide(k) + 1, a[1] / sum, a[0] / sum, upper);
          },
      .draw =
          [](Random& random, Args a) {
            const Real rate = to_double(draw_gamma(random, a[1]).value()) / a[1] * a[0];
            return draw_poisson(random, at_most(rate, 8 * largest_poisson_rate));
          },
  };
}

Distribution geometric() {
  return {
      .name = "Geometric",
      .parameters = {{"p", positive_probability}},
      .summary = "The number of failures before the first success, with probability `p (1 - p)^x`.",
      .domain = Domain::integer,
      .range = counts,
      .draw_limit = DrawLimit{.least = 1e-17},
      .supports = [](Int k, Args a) { return a[0] < 1 || k == 0; },
      .log_density = [](Int k, Args a) { return times_log1p(to_real(k), -a[0]) + log(a[0]); },
      .log_tail = [](Int k, Args a, Bool upper) { return either_tail((to_real(k) + 1) * log1p(-a[0]), true, upper); },
      .draw = [](Random& random,
                 Args a) { return to_int(log_in_range(random.uniform(Machine::f64)) / log1p(-a.wide(0))); },
  };
}

}  // namespace

std::vector<Distribution> count_distributions() {
  return {binomial(), binomial_logit(), beta_binomial(), poisson(), negative_binomial(), geometric()};
}

}  // namespace mote::ir
