// Distributions that choose among finitely many integers.
#include "ir/distributions/formulas.hpp"
#include "ir/distributions/samplers.hpp"

namespace mote::ir {
namespace {

Distribution bernoulli() {
  return {
      .name = "Bernoulli",
      .parameters = {{"p", probability}},
      .summary = "1 with probability `p`, and else 0.",
      .domain = Domain::integer,
      .range = {0, 1},
      .supports = [](Int k, Args a) { return (a[0] > 0 || k == 0) && (a[0] < 1 || k == 1); },
      .log_density = [](Int k, Args a) { return log(select(k == 1, a[0], 1 - a[0])); },
      .log_tail = [](Int, Args a, Bool upper) { return either_tail(log(a[0]), true, upper); },
      .draw = [](Random& random, Args a) { return to_int(random.uniform(Machine::f64) < a[0]); },
  };
}

Distribution bernoulli_logit() {
  return {
      .name = "BernoulliLogit",
      .parameters = {{"logit", any_real}},
      .summary = "The same as `Bernoulli(sigmoid(logit))`, without rounding that probability.",
      .domain = Domain::integer,
      .range = {0, 1},
      .supports = [](Int k, Args a) { return (a[0] > -infinity || k == 0) && (a[0] < infinity || k == 1); },
      .log_density = [](Int k, Args a) { return -softplus(a[0] * select(k == 1, like(a[0], -1), 1)); },
      .log_tail = [](Int, Args a, Bool upper) { return -softplus(negated_if(upper, a[0])); },
      .draw =
          [](Random& random, Args a) {
            const Real u = random.uniform(Machine::f64);
            return to_int(u * exp(-a[0]) < 1 - u);
          },
  };
}

// last - first + 1, which may be too large for an integer.
Real count_from(Int first, Int last) {
  const Real difference = to_real(last - first, Machine::f64);
  return difference + select(difference < 0, like(difference, 0x1p64), 1);
}

Bool between_ends(Int k, Args a) { return k >= a.integer(0) && k <= a.integer(1); }

Distribution discrete_uniform() {
  return {
      .name = "DiscreteUniform",
      .parameters = {{"low", any_integer}, {"high", any_integer}},
      .summary = "Each integer from `low` to `high`, both included, is equally likely. It needs `low <= high`.",
      .domain = Domain::integer,
      .relations =
          [](Args a, const Require& require) {
            require({a.integer(0) <= a.integer(1),
                     1,
                     "the high of DiscreteUniform must be at least its low, {}, but is {}",
                     {a.integer(0), a.integer(1)}});
          },
      .bounds = [](Args a) { return Bounds{a.wide(0), a.wide(1)}; },
      .supports = between_ends,
      .log_density =
          [](Int k, Args a) {
            return log_indicator(between_ends(k, a), a[0]) - log(to_working(count_from(a.integer(0), a.integer(1))));
          },
      .log_tail =
          [](Int k, Args a, Bool upper) {
            const Real below = count_from(a.integer(0), k);
            const Real above = count_from(k + 1, a.integer(1));
            return -log1p(select(upper, below, above) / select(upper, above, below));
          },
      .draw = [](Random& random, Args a) { return a.integer(0) + draw_up_to(random, a.integer(1) - a.integer(0)); },
  };
}

Bounds indices(Args a) { return {0, to_real(a.vector(0).size - 1, Machine::f64)}; }

Bool is_index(Int k, Args a) { return k < a.vector(0).size; }

// The log of the sum of exp(logits - reference) over the indices that `counted` picks.
Real log_sum(const Vector& logits, Real reference, const std::function<Bool(Int)>& counted) {
  Builder& builder = logits.handle.builder();
  const auto logit = [&](Int i) { return select(counted(i), logits[i], -infinity); };
  const Real largest = largest_over(builder, logits.size, logit);
  const Real shift = select(largest == -infinity, 0, largest);
  return (shift - reference) +
         log(to_working(sum_over(builder, logits.size, [&](Int i) { return exp(logit(i) - shift); })));
}

Distribution categorical() {
  return {
      .name = "Categorical",
      .parameters = {{"probs", simplex}},
      .summary = "The index `i`, from 0, with probability `probs[i]`.",
      .domain = Domain::integer,
      .range = {.low = 0},
      .bounds = indices,
      .supports = [](Int k, Args a) { return is_index(k, a) && a.vector(0)[k] > 0; },
      .log_density = [](Int k, Args a) { return log(select(is_index(k, a), a.vector(0)[k], 0)); },
      .log_tail =
          [](Int k, Args a, Bool upper) {
            const Vector& probs = a.vector(0);
            const auto mass = [&](Bool above) {
              return sum_over(a.builder(), probs.size, [&](Int i) { return select((i > k) ^ above, 0, probs[i]); });
            };
            return -log1p(mass(!upper) / mass(upper));
          },
      .draw = [](Random& random,
                 Args a) { return draw_index(random, a.vector(0).size, [&](Int i) { return a.vector(0)[i]; }); },
  };
}

Real largest_logit(Args a) {
  return largest_over(a.builder(), a.vector(0).size, [&](Int i) { return a.vector(0)[i]; });
}

Distribution categorical_logit() {
  return {
      .name = "CategoricalLogit",
      .parameters = {{"logits", log_weights}},
      .summary = "The same as `Categorical(softmax(logits))`. Some logits may be `-inf`, but not all.",
      .domain = Domain::integer,
      .range = {.low = 0},
      .relations =
          [](Args a, const Require& require) {
            const Bool none =
                all_over(a.builder(), a.vector(0).size, [&](Int i) { return !(a.vector(0)[i] > -infinity); });
            require({!none, 0, "the logits of CategoricalLogit must not all be -inf", {}});
          },
      .bounds = indices,
      .supports = [](Int k, Args a) { return is_index(k, a) && a.vector(0)[k] > -infinity; },
      .log_density =
          [](Int k, Args a) {
            const Real largest = largest_logit(a);
            const Real chosen = select(is_index(k, a), a.vector(0)[k], -infinity);
            return (chosen - largest) - log_sum(a.vector(0), largest, [](Int) { return true; });
          },
      .log_tail =
          [](Int k, Args a, Bool upper) {
            const auto mass = [&](Bool above) {
              return log_sum(a.vector(0), largest_logit(a), [&](Int i) { return (i <= k) ^ above; });
            };
            return -softplus(mass(!upper) - mass(upper));
          },
      .draw =
          [](Random& random, Args a) {
            const Real largest = largest_logit(a);
            return draw_index(random, a.vector(0).size, [&](Int i) { return exp(a.vector(0)[i] - largest); });
          },
  };
}

// The law of a latent about its location, which is symmetric.
struct Latent {
  Real (*log_cdf)(Real z);
  Real (*log_mass)(Real from, Real to, Real width);
  Real (*draw)(Random& random);
};

constexpr Latent logistic_latent{
    [](Real z) { return -softplus(-z); },
    [](Real from, Real to, Real width) { return log_complement(-width) - softplus(from) - softplus(-to); },
    [](Random& random) { return logit(random.uniform()); }};

constexpr Latent normal_latent{log_normal_cdf, log_normal_mass, [](Random& random) { return random.normal(); }};

Real ordered_log_density(Int k, Args a, const Latent& latent) {
  const Vector& cuts = a.vector(1);
  const Real low = cuts[max(min(k, cuts.size) - 1, 0)];
  const Real high = cuts[min(k, cuts.size - 1)];
  const Real mass = choose(
      k > 0 && k < cuts.size, a.builder().real_type(),
      [&] { return latent.log_mass(low - a[0], high - a[0], select(high > low, high - low, 1)); },
      [&] { return latent.log_cdf(negated_if(k > 0, high - a[0])); });
  return mass + log_indicator(k <= cuts.size, mass);
}

Distribution ordered(std::string_view name, std::string_view summary, const Latent& latent) {
  return {
      .name = name,
      .parameters = {{"loc", finite}, {"cuts", finite_vector}},
      .summary = summary,
      .domain = Domain::integer,
      .range = {.low = 0},
      .relations =
          [name](Args a, const Require& require) {
            const Vector& cuts = a.vector(1);
            a.builder().for_elements(cuts.size - 1, [&](Int i) {
              require({cuts[i + 1] > cuts[i],
                       1,
                       "the cuts of " + std::string(name) + " must increase, but have {} after {}",
                       {cuts[i + 1], cuts[i]}});
            });
          },
      .bounds = [](Args a) { return Bounds{0, to_real(a.vector(1).size, Machine::f64)}; },
      .supports = [](Int k, Args a) { return k <= a.vector(1).size; },
      .log_density = [latent](Int k, Args a) { return ordered_log_density(k, a, latent); },
      .log_tail = [latent](Int k, Args a,
                           Bool upper) { return latent.log_cdf(negated_if(upper, a.vector(1)[k] - a[0])); },
      .draw =
          [latent](Random& random, Args a) {
            const Real z = latent.draw(random);
            const Var<Int> count(a.builder(), 0);
            a.builder().for_elements(a.vector(1).size,
                                     [&](Int i) { count.set(*count + to_int(z > a.vector(1)[i] - a[0])); });
            return *count;
          },
  };
}

}  // namespace

std::vector<Distribution> choice_distributions() {
  return {bernoulli(),
          bernoulli_logit(),
          discrete_uniform(),
          categorical(),
          categorical_logit(),
          ordered("OrderedLogistic", "How many of the increasing `cuts` lie below a draw from `Logistic(loc, 1)`.",
                  logistic_latent),
          ordered("OrderedProbit", "How many of the increasing `cuts` lie below a draw from `Normal(loc, 1)`.",
                  normal_latent)};
}

}  // namespace mote::ir
