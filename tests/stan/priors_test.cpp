// Which statements of the model block become a parameter's own distribution.
#include <cmath>
#include <numbers>

#include "programs.hpp"

namespace mote::testing {
namespace {

double log_normal(double x, double mean, double sd) {
  return -0.5 * std::pow((x - mean) / sd, 2) - std::log(sd) - 0.5 * std::log(2 * std::numbers::pi);
}

TEST(Priors, InALoopFillTheNeckOfAFunnel) {
  const std::vector<double> y{28, 8, -3, 7, -1, 1, 18, 12};
  const std::vector<double> error{15, 10, 16, 11, 9, 11, 10, 18};
  // With theta integrated out, over mu and t = log(tau).
  constexpr double step = 0.1;
  double mass = 0;
  double moment = 0;
  for (int i = -300; i < 400; ++i) {
    for (int k = -200; k < 80; ++k) {
      const double mu = i * step;
      const double tau = std::exp(k * step);
      double log_density = log_normal(mu, 0, 5) + std::log(tau * 10 / std::numbers::pi / (25 + tau * tau));
      for (std::size_t j = 0; j < y.size(); ++j) log_density += log_normal(y[j], mu, std::hypot(tau, error[j]));
      mass += std::exp(log_density) * step * step;
      moment += std::exp(log_density) * step * step * k * step;
    }
  }
  const Model model = stan(R"(
    data { int J; vector[J] y; vector[J] error; }
    parameters { vector[J] theta; real mu; real<lower=0> tau; }
    model {
      for (j in 1:J) { target += normal_lpdf(theta[j] | mu, tau); y[j] ~ normal(theta[j], error[j]); }
      mu ~ normal(0, 5); tau ~ cauchy(0, 5);
    }
    generated quantities { real t = log(tau); })");
  const Result result =
      run(model, {{"J", 8}, {"y", y}, {"error", error}}, {.method = Method::temper, .particles = 16'384, .seed = 1});
  EXPECT_TRUE(result.reliable);
  EXPECT_LT(result.summary("t").mcse, 0.02);
  expect_mean(result, "t", moment / mass);
  EXPECT_NEAR(result.log_evidence, std::log(mass), 4 * result.log_evidence_se);
}

// Inside an `if`, each statement only scores its left side, so that gives the density as it is written.
void expect_prior(bool drawn, const std::string& statements) {
  SCOPED_TRACE(statements);
  const std::string head = "parameters { matrix[2, 2] a; real m; } model { m ~ normal(0, 1); ";
  const Model model = stan(head + statements + "}");
  const Trace trace{{"a[1,1]", 0.3}, {"a[1,2]", -1.1}, {"a[2,1]", 2.5}, {"a[2,2]", 0.7}, {"m", 0.4}};
  const double written = density(stan(head + "if (1) {" + statements + "} }"), {}, trace).log_density;
  EXPECT_NEAR(density(model, {}, trace).log_density, written, 1e-12);
  if (!drawn) return;
  EXPECT_EQ(run(model, {}, {.method = Method::importance, .particles = 100, .seed = 1}).log_evidence, 0);
}

TEST(Priors, ComeFromLoopsThatReachEachElementOnce) {
  for (const std::string statements : {
           "for (k in 1:2) for (j in 1:rows(a)) a[j][k] ~ normal(m + j, k);",
           "for (j in 1:2) { for (i in 1:3) break; a[j] ~ normal([m, j], 2); }",
           "for (k in 1:cols(a)) a[:, k] ~ normal(m, k);",
           "for (j in 1:2) a[j, :] ~ multi_normal([m, j], [[2, 1], [1, 3]]);",
       }) {
    expect_prior(true, statements);
  }
}

TEST(Priors, DoNotComeFromOtherLoops) {
  for (const std::string statements : {
           "for (j in 1:1) a[j] ~ normal(m, 1);",
           "for (j in 2:2) a[j] ~ normal(m, 1);",
           "for (j in 1:2) a[j, j] ~ normal(m, 1);",
           "for (j in 1:2) a[j, 2:] ~ normal(m, 1);",
           "for (j in 1:2) for (k in 1:2) a[j] ~ normal(m, 1);",
           "for (j in 1:2) for (k in 1:j) a[j, k] ~ normal(m, 1);",
           "for (j in 1:2) { a[j] ~ normal(m, 1); if (m > 0) break; }",
           "for (j in 1:2) { if (j == 1) continue; a[j] ~ normal(m, 1); }",
           "for (j in 1:2) a[j] ~ normal(a[3 - j], 1);",
           "for (j in 1:2) { real shift = j; a[j] ~ normal(shift, 1); }",
           "for (j in 1:2) { a[j] ~ normal(m, 1); a[j] ~ normal(j, 2); }",
           "for (k in 1:2) a[:, k] ~ multi_normal([m, k], [[2, 1], [1, 3]]);",
       }) {
    expect_prior(false, statements);
  }
}

TEST(Priors, MayBeTruncatedToTheDeclaredBounds) {
  const Result result = run_stan(R"(
    parameters { vector<lower=0>[2] x; real m; array[2] simplex[2] p; }
    model {
      for (j in 1:2) { x[j] ~ normal(m, 1) T[0, ]; p[j] ~ dirichlet([1, j]); }
      m ~ normal(0, 1);
    })");
  EXPECT_EQ(result.log_evidence, 0);
  expect_mean(result, "m", 0);
  expect_mean(result, "p[2,1]", 1. / 3);
}

TEST(Priors, AreNotCutByBoundsWhoseMassVaries) {
  const Model model = stan(R"(
    parameters { vector<lower=0>[1] x; real m; }
    model { m ~ normal(0, 1); for (j in 1:1) x[j] ~ normal(m, 1); })");
  EXPECT_NEAR(density(model, {}, {{"x[1]", 2}, {"m", 0.5}}).log_density, log_normal(0.5, 0, 1) + log_normal(2, 0.5, 1),
              1e-12);
}

TEST(Priors, ThatLeaveThePosteriorImproperAreDoubted) {
  const auto is_reliable = [](const std::string& statements) {
    return run(stan("parameters { real<lower=0> s; } model {" + statements + "}"), {}, {.seed = 1}).reliable;
  };
  EXPECT_FALSE(is_reliable("1 ~ normal(0, s);"));
  EXPECT_FALSE(is_reliable("target += -log(s); 1 ~ normal(0, 1 + s);"));
  EXPECT_TRUE(is_reliable("1 ~ double_exponential(s - 50, 1);"));
  EXPECT_TRUE(is_reliable("target += -log(s); log(s) ~ normal(0, 20);"));
}

}  // namespace
}  // namespace mote::testing
