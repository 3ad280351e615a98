// What a careful C++ user would write for each distribution: Boost.Random and Boost.Math, the standard library's
// samplers, and the textbook log density on <cmath>. Where a library lacks a law, it is built from those it has.
#include <boost/math/distributions.hpp>
#include <boost/random.hpp>
#include <numbers>
#include <random>

#include "contest.hpp"

namespace mote::bench {
namespace {

namespace br = boost::random;
namespace bm = boost::math;
using std::exp;
using std::lgamma;
using std::log;
using std::log1p;
using Contests = std::vector<Contest>;
using Fast = bm::policies::policy<bm::policies::promote_double<false>>;

constexpr double pi = std::numbers::pi;
constexpr Spread location{-2, 2};
constexpr Spread scale{0.5, 2};
constexpr Spread shape{1, 20};
constexpr Spread chance{0.05, 0.95};
constexpr Spread share{0.1, 1, Spread::share};
constexpr Spread few_trials{1, 60, Spread::whole};

Contest& add(Contests& all, const std::string& name, const std::vector<Spread>& spreads) {
  return all.emplace_back(Contest{name, spreads});
}

double draw_normal(Engine& e) { return br::normal_distribution<double>()(e); }
double boost_gamma(Engine& e, double a) { return br::gamma_distribution(a)(e); }
double std_gamma(Engine& e, double a) { return std::gamma_distribution(a)(e); }
int draw_binomial(Engine& e, double n, double p) { return br::binomial_distribution(static_cast<int>(n), p)(e); }
int draw_poisson(Engine& e, double rate) { return br::poisson_distribution<int>(rate)(e); }

double square(double x) { return x * x; }
double sigmoid(double x) { return 1 / (1 + exp(-x)); }
double phi(double z) { return std::erfc(-z * (std::numbers::sqrt2 / 2)) / 2; }
double normal(double x, double mean, double sd) { return -square((x - mean) / sd) / 2 - log(sd * std::sqrt(2 * pi)); }
double gamma(double x, double a, double rate) { return a * log(rate) + (a - 1) * log(x) - rate * x - lgamma(a); }
double log_beta(double a, double b) { return lgamma(a) + lgamma(b) - lgamma(a + b); }
double log_choose(double n, double k) { return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1); }

double beta(double a, double b, Engine& e) {
  const double x = std_gamma(e, a);
  return x / (x + std_gamma(e, b));
}

int pick(double first, double second, double u) {
  return static_cast<int>(u > first) + static_cast<int>(u > first + second);
}

// Best and Fisher (1979).
double von_mises(double mean, double k, Engine& e) {
  const double r = (1 + std::sqrt(1 + 4 * k * k)) / (2 * k);
  for (;;) {
    const double z = std::cos(pi * e.uniform());
    const double f = (1 + r * z) / (r + z);
    const double c = k * (r - f);
    const double u = e.uniform();
    if (u < c * (2 - c) || u < c * exp(1 - c)) return mean + std::copysign(std::acos(f), e.uniform() - 0.5);
  }
}

void add_real_line(Contests& all) {
  add(all, "Normal", {location, scale})
      .draws("boost", [](Row p, Engine& e) { return p[0] + p[1] * draw_normal(e); })
      .draws("std", [](Row p, Engine& e) { return std::normal_distribution(p[0], p[1])(e); })
      .boost_scores([](Row p) { return bm::normal_distribution<double, Fast>(p[0], p[1]); })
      .scores("std", [](Row p, double x) { return normal(x, p[0], p[1]); });
  add(all, "Cauchy", {location, scale})
      .draws("boost", [](Row p, Engine& e) { return br::cauchy_distribution(p[0], p[1])(e); })
      .draws("std", [](Row p, Engine& e) { return std::cauchy_distribution(p[0], p[1])(e); })
      .boost_scores([](Row p) { return bm::cauchy_distribution<double, Fast>(p[0], p[1]); })
      .scores("std", [](Row p, double x) { return -log(pi * p[1] * (1 + square((x - p[0]) / p[1]))); });
  add(all, "StudentT", {shape, location, scale})
      .draws("boost", [](Row p, Engine& e) { return p[1] + p[2] * br::student_t_distribution(p[0])(e); })
      .draws("std", [](Row p, Engine& e) { return p[1] + p[2] * std::student_t_distribution(p[0])(e); })
      .scores("boost",
              [](Row p, double x) {
                return log(pdf(bm::students_t_distribution<double, Fast>(p[0]), (x - p[1]) / p[2]) / p[2]);
              })
      .scores("std", [](Row p, double x) {
        const double half = (p[0] + 1) / 2;
        return lgamma(half) - lgamma(p[0] / 2) - log(p[2] * std::sqrt(pi * p[0])) -
               half * log1p(square((x - p[1]) / p[2]) / p[0]);
      });
  add(all, "Laplace", {location, scale})
      .draws("boost", [](Row p, Engine& e) { return br::laplace_distribution(p[0], p[1])(e); })
      .boost_scores([](Row p) { return bm::laplace_distribution<double, Fast>(p[0], p[1]); })
      .scores("std", [](Row p, double x) { return -std::abs(x - p[0]) / p[1] - log(2 * p[1]); });
  add(all, "Logistic", {location, scale})
      .draws("std", [](Row p, Engine& e) { return p[0] - p[1] * log(1 / e.uniform() - 1); })
      .boost_scores([](Row p) { return bm::logistic_distribution<double, Fast>(p[0], p[1]); });
  add(all, "Gumbel", {location, scale})
      .draws("boost", [](Row p, Engine& e) { return br::extreme_value_distribution(p[0], p[1])(e); })
      .draws("std", [](Row p, Engine& e) { return std::extreme_value_distribution(p[0], p[1])(e); })
      .boost_scores([](Row p) { return bm::extreme_value_distribution<double, Fast>(p[0], p[1]); })
      .scores("std", [](Row p, double x) { return (p[0] - x) / p[1] - exp((p[0] - x) / p[1]) - log(p[1]); });
}

void add_positive(Contests& all) {
  add(all, "Exponential", {scale})
      .draws("boost", [](Row p, Engine& e) { return br::exponential_distribution(p[0])(e); })
      .draws("std", [](Row p, Engine& e) { return std::exponential_distribution(p[0])(e); })
      .boost_scores([](Row p) { return bm::exponential_distribution<double, Fast>(p[0]); })
      .scores("std", [](Row p, double x) { return log(p[0]) - p[0] * x; });
  for (const auto& [name, shapes] : {std::pair{"Gamma", shape}, std::pair{"Gamma/small", Spread{0.1, 1}}}) {
    add(all, name, {shapes, scale})
        .draws("boost", [](Row p, Engine& e) { return boost_gamma(e, p[0]) / p[1]; })
        .draws("std", [](Row p, Engine& e) { return std_gamma(e, p[0]) / p[1]; })
        .boost_scores([](Row p) { return bm::gamma_distribution<double, Fast>(p[0], 1 / p[1]); })
        .scores("std", [](Row p, double x) { return gamma(x, p[0], p[1]); });
  }
  add(all, "InverseGamma", {shape, scale})
      .draws("boost", [](Row p, Engine& e) { return p[1] / boost_gamma(e, p[0]); })
      .draws("std", [](Row p, Engine& e) { return p[1] / std_gamma(e, p[0]); })
      .boost_scores([](Row p) { return bm::inverse_gamma_distribution<double, Fast>(p[0], p[1]); })
      .scores("std", [](Row p, double x) { return p[0] * log(p[1]) - (p[0] + 1) * log(x) - p[1] / x - lgamma(p[0]); });
  add(all, "ChiSquared", {shape})
      .draws("boost", [](Row p, Engine& e) { return br::chi_squared_distribution(p[0])(e); })
      .draws("std", [](Row p, Engine& e) { return std::chi_squared_distribution(p[0])(e); })
      .boost_scores([](Row p) { return bm::chi_squared_distribution<double, Fast>(p[0]); })
      .scores("std", [](Row p, double x) { return gamma(x, p[0] / 2, 0.5); });
  add(all, "LogNormal", {location, scale})
      .draws("boost", [](Row p, Engine& e) { return br::lognormal_distribution(p[0], p[1])(e); })
      .draws("std", [](Row p, Engine& e) { return std::lognormal_distribution(p[0], p[1])(e); })
      .boost_scores([](Row p) { return bm::lognormal_distribution<double, Fast>(p[0], p[1]); })
      .scores("std", [](Row p, double x) { return normal(log(x), p[0], p[1]) - log(x); });
  add(all, "HalfNormal", {scale})
      .draws("boost", [](Row p, Engine& e) { return p[0] * std::abs(draw_normal(e)); })
      .scores("std", [](Row p, double x) { return normal(x, 0, p[0]) + log(2.0); });
  add(all, "HalfCauchy", {scale})
      .draws("boost", [](Row p, Engine& e) { return p[0] * std::abs(draw_normal(e) / draw_normal(e)); })
      .scores("std", [](Row p, double x) { return -log(pi / 2 * p[0] * (1 + square(x / p[0]))); });
  add(all, "Weibull", {scale, scale})
      .draws("boost", [](Row p, Engine& e) { return br::weibull_distribution(p[0], p[1])(e); })
      .draws("std", [](Row p, Engine& e) { return std::weibull_distribution(p[0], p[1])(e); })
      .boost_scores([](Row p) { return bm::weibull_distribution<double, Fast>(p[0], p[1]); })
      .scores("std", [](Row p, double x) { return log(p[0] / x) + p[0] * log(x / p[1]) - exp(p[0] * log(x / p[1])); });
  add(all, "Pareto", {scale, shape})
      .draws("boost", [](Row p, Engine& e) { return p[0] * exp(br::exponential_distribution(p[1])(e)); })
      .boost_scores([](Row p) { return bm::pareto_distribution<double, Fast>(p[0], p[1]); })
      .scores("std", [](Row p, double x) { return log(p[1] / x) + p[1] * log(p[0] / x); });
}

void add_bounded(Contests& all) {
  add(all, "Uniform", {location, {3, 5}})
      .draws("boost", [](Row p, Engine& e) { return br::uniform_real_distribution(p[0], p[1])(e); })
      .draws("std", [](Row p, Engine& e) { return std::uniform_real_distribution(p[0], p[1])(e); })
      .boost_scores([](Row p) { return bm::uniform_distribution<double, Fast>(p[0], p[1]); });
  for (const auto& [name, shapes] : {std::pair{"Beta", shape}, std::pair{"Beta/small", Spread{0.5, 1}}}) {
    add(all, name, {shapes, shapes})
        .draws("boost", [](Row p, Engine& e) { return br::beta_distribution(p[0], p[1])(e); })
        .draws("std", [](Row p, Engine& e) { return beta(p[0], p[1], e); })
        .boost_scores([](Row p) { return bm::beta_distribution<double, Fast>(p[0], p[1]); })
        .scores("std",
                [](Row p, double x) { return (p[0] - 1) * log(x) + (p[1] - 1) * log1p(-x) - log_beta(p[0], p[1]); });
  }
  add(all, "VonMises", {location, shape})
      .draws("std", [](Row p, Engine& e) { return von_mises(p[0], p[1], e); })
      .scores("boost", [](Row p, double x) {
        return p[1] * std::cos(x - p[0]) - log(2 * pi * bm::cyl_bessel_i(0, p[1], Fast()));
      });
}

void add_counts(Contests& all) {
  for (const auto& [name, trials] : {std::pair{"Binomial/small", few_trials},
                                     {"Binomial/middle", {50, 500, Spread::whole}},
                                     {"Binomial/large", {1e4, 1e5, Spread::whole}}}) {
    add(all, name, {trials, chance})
        .draws("boost", [](Row p, Engine& e) { return draw_binomial(e, p[0], p[1]); })
        .draws("std", [](Row p, Engine& e) { return std::binomial_distribution(p.whole(0), p[1])(e); })
        .boost_scores([](Row p) { return bm::binomial_distribution<double, Fast>(p[0], p[1]); })
        .scores("std", [](Row p, double k) { return log_choose(p[0], k) + k * log(p[1]) + (p[0] - k) * log1p(-p[1]); });
  }
  add(all, "BinomialLogit", {few_trials, location})
      .draws("boost", [](Row p, Engine& e) { return draw_binomial(e, p[0], sigmoid(p[1])); })
      .scores("std", [](Row p, double k) { return log_choose(p[0], k) + k * p[1] - p[0] * log1p(exp(p[1])); });
  add(all, "BetaBinomial", {few_trials, shape, shape})
      .draws("boost", [](Row p, Engine& e) { return draw_binomial(e, p[0], beta(p[1], p[2], e)); })
      .scores("std", [](Row p, double k) {
        return log_choose(p[0], k) + log_beta(p[1] + k, p[2] + p[0] - k) - log_beta(p[1], p[2]);
      });
  for (const auto& [name, rate] :
       {std::pair{"Poisson/small", Spread{0, 5}}, {"Poisson/middle", {5, 100}}, {"Poisson/large", {1e3, 1e5}}}) {
    add(all, name, {rate})
        .draws("boost", [](Row p, Engine& e) { return draw_poisson(e, p[0]); })
        .draws("std", [](Row p, Engine& e) { return std::poisson_distribution<int>(p[0])(e); })
        .boost_scores([](Row p) { return bm::poisson_distribution<double, Fast>(p[0]); })
        .scores("std", [](Row p, double k) { return k * log(p[0]) - p[0] - lgamma(k + 1); });
  }
  add(all, "NegativeBinomial", {{1, 50}, shape})
      .draws("boost", [](Row p, Engine& e) { return draw_poisson(e, std_gamma(e, p[1]) * p[0] / p[1]); })
      .boost_scores([](Row p) { return bm::negative_binomial_distribution<double, Fast>(p[1], p[1] / (p[0] + p[1])); })
      .scores("std", [](Row p, double k) {
        return log_choose(k + p[1] - 1, k) + k * log(p[0] / (p[0] + p[1])) + p[1] * log(p[1] / (p[0] + p[1]));
      });
  add(all, "Geometric", {chance})
      .draws("boost", [](Row p, Engine& e) { return br::geometric_distribution<int>(p[0])(e); })
      .draws("std", [](Row p, Engine& e) { return std::geometric_distribution<int>(p[0])(e); })
      .boost_scores([](Row p) { return bm::geometric_distribution<double, Fast>(p[0]); })
      .scores("std", [](Row p, double k) { return log(p[0]) + k * log1p(-p[0]); });
}

void add_choices(Contests& all) {
  add(all, "Bernoulli", {chance})
      .draws("boost", [](Row p, Engine& e) { return br::bernoulli_distribution(p[0])(e); })
      .draws("std", [](Row p, Engine& e) { return e.uniform() < p[0]; })
      .boost_scores([](Row p) { return bm::bernoulli_distribution<double, Fast>(p[0]); })
      .scores("std", [](Row p, double k) { return log(std::abs(1 - k - p[0])); });
  add(all, "BernoulliLogit", {location})
      .draws("std", [](Row p, Engine& e) { return e.uniform() < sigmoid(p[0]); })
      .scores("std", [](Row p, double k) { return -log1p(exp((1 - 2 * k) * p[0])); });
  add(all, "DiscreteUniform", {{-9, 1, Spread::whole}, few_trials})
      .draws("boost", [](Row p, Engine& e) { return br::uniform_int_distribution(p.whole(0), p.whole(1))(e); })
      .draws("std", [](Row p, Engine& e) { return std::uniform_int_distribution(p.whole(0), p.whole(1))(e); })
      .scores("std", [](Row p, double) { return -log(p[1] - p[0] + 1); });
  add(all, "Categorical", {share, share, share})
      .draws("std", [](Row p, Engine& e) { return pick(p[0], p[1], e.uniform()); })
      .scores("std", [](Row p, double k) { return log(p[static_cast<int>(k)]); });
  add(all, "CategoricalLogit", {location, location, location})
      .draws("std",
             [](Row p, Engine& e) {
               return pick(exp(p[0]), exp(p[1]), e.uniform() * (exp(p[0]) + exp(p[1]) + exp(p[2])));
             })
      .scores("std", [](Row p, double k) { return p[static_cast<int>(k)] - log(exp(p[0]) + exp(p[1]) + exp(p[2])); });
}

void add_vectors(Contests& all) {
  constexpr Spread zero{0, 0};
  add(all, "MvNormal",
      {location, location, location, scale, zero, zero, location, scale, zero, location, location, scale})
      .draws("boost",
             [](Row p, Engine& e) {
               const std::array z{draw_normal(e), draw_normal(e), draw_normal(e)};
               p[13] = p[1] + p[6] * z[0] + p[7] * z[1];
               p[14] = p[2] + p[9] * z[0] + p[10] * z[1] + p[11] * z[2];
               return p[0] + p[3] * z[0];
             })
      .scores("std", [](Row p, double x) {
        const double a = (x - p[0]) / p[3];
        const double b = (p[13] - p[1] - p[6] * a) / p[7];
        const double c = (p[14] - p[2] - p[9] * a - p[10] * b) / p[11];
        return -(a * a + b * b + c * c) / 2 - log(p[3] * p[7] * p[11]) - 1.5 * log(2 * pi);
      });
  add(all, "Dirichlet", {shape, shape, shape})
      .draws("std",
             [](Row p, Engine& e) {
               const std::array g{std_gamma(e, p[0]), std_gamma(e, p[1]), std_gamma(e, p[2])};
               const double inverse = 1 / (g[0] + g[1] + g[2]);
               p[4] = g[1] * inverse;
               p[5] = g[2] * inverse;
               return g[0] * inverse;
             })
      .scores("std", [](Row p, double) {
        double sum = lgamma(p[0] + p[1] + p[2]);
        for (int i = 0; i < length; ++i) sum += (p[i] - 1) * log(p[length + i]) - lgamma(p[i]);
        return sum;
      });
  add(all, "Multinomial", {few_trials, share, share, share})
      .draws("boost",
             [](Row p, Engine& e) {
               const int first = draw_binomial(e, p[0], p[1]);
               p[5] = draw_binomial(e, p[0] - first, p[2] / (p[2] + p[3]));
               p[6] = p[0] - first - p[5];
               return first;
             })
      .scores("std", [](Row p, double) {
        double sum = lgamma(p[0] + 1);
        for (int i = 1; i <= length; ++i) sum += p[length + i] * log(p[i]) - lgamma(p[length + i] + 1);
        return sum;
      });
}

void add_built(Contests& all) {
  const std::vector<Spread> restricted{location, scale, {-1, 0}, {1, 2}};
  const auto cdf = [](Row p, double x) { return phi((x - p[0]) / p[1]); };
  add(all, "Truncated", restricted)
      .draws("boost",
             [=](Row p, Engine& e) {
               const double u = std::lerp(cdf(p, p[2]), cdf(p, p[3]), e.uniform());
               return quantile(bm::normal_distribution<double, Fast>(p[0], p[1]), u);
             })
      .scores("std", [=](Row p, double x) { return normal(x, p[0], p[1]) - log(cdf(p, p[3]) - cdf(p, p[2])); });
  add(all, "Censored", restricted)
      .draws("boost", [](Row p, Engine& e) { return std::min(std::max(p[0] + p[1] * draw_normal(e), p[2]), p[3]); })
      .scores("std", [=](Row p, double x) {
        if (x == p[3]) return log(phi((p[0] - x) / p[1]));
        return x == p[2] ? log(cdf(p, x)) : normal(x, p[0], p[1]);
      });
  add(all, "Mixture", {share, share, share, location, location, location, scale, scale, scale})
      .draws("boost",
             [](Row p, Engine& e) {
               const int i = pick(p[0], p[1], e.uniform());
               return p[3 + i] + p[6 + i] * draw_normal(e);
             })
      .scores("std", [](Row p, double x) {
        std::array<double, length> terms{};
        for (int i = 0; i < length; ++i) terms[i] = log(p[i]) + normal(x, p[3 + i], p[6 + i]);
        const double most = std::max({terms[0], terms[1], terms[2]});
        return most + log(exp(terms[0] - most) + exp(terms[1] - most) + exp(terms[2] - most));
      });
}

}  // namespace

std::vector<Contest> contests() {
  std::vector<Contest> all;
  for (const auto section :
       {add_real_line, add_positive, add_bounded, add_counts, add_choices, add_vectors, add_built}) {
    section(all);
  }
  return all;
}

}  // namespace mote::bench
