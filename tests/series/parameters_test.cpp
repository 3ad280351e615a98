#include "ranks.hpp"
#include "runs.hpp"

namespace mote::testing {
namespace {

// The posterior of `unknown_linear_model`, by the midpoint rule over a Kalman filter.
struct Quadrature {
  explicit Quadrature(const std::vector<double>& series) {
    constexpr int points = 100;
    constexpr double reach = 5;
    const double reference = Kalman(series).log_evidence;
    double total = 0;
    for (int i = 0; i < points; ++i) {
      for (int j = 0; j < points; ++j) {
        const double z = reach * (2 * (j + 0.5) / points - 1);
        const Linear law{.persistence = (i + 0.5) / points, .noise = std::exp(0.4 * z)};
        const Kalman exact(series, law);
        const double weight = std::exp(exact.log_evidence - reference - z * z / 2);
        total += weight;
        persistence += weight * law.persistence;
        noise += weight * law.noise;
        first_state += weight * exact.smoothed[0].mean;
      }
    }
    for (double* mean : {&persistence, &noise, &first_state}) *mean /= total;
    log_evidence = reference + std::log(total * 2 * reach / (points * points) / std::sqrt(2 * std::numbers::pi));
  }

  double log_evidence = 0;
  double persistence = 0;
  double noise = 0;
  double first_state = 0;
};

class Parameters : public ::testing::TestWithParam<Method> {};

TEST_P(Parameters, MatchQuadrature) {
  const std::vector<double> series = simulate(40, 1);
  std::string text = unknown_linear_model;
  text.insert(text.find("return"), "  record x\n");
  const Result result = run_text(text, {{"y", series}}, with(GetParam() == Method::pmmh ? 16'000 : 2000, GetParam()));
  const Quadrature exact(series);
  EXPECT_TRUE(result.reliable) << warnings_of(result);
  expect_evidence(result, exact.log_evidence);
  expect_mean(result.summary("persistence"), exact.persistence);
  expect_mean(result.summary("noise"), exact.noise);
  expect_mean(result.summary("x[0]"), exact.first_state);
  EXPECT_LE(result.summary("noise").mcse, result.summary("noise").sd / 20);
  if (GetParam() == Method::pmmh) {
    EXPECT_NEAR(result.summary("noise").rhat, 1, 0.03);
  }
}

// The latent chain has no bearing on these observations, so the posteriors are conjugate.
TEST_P(Parameters, MoveOnASimplexAndOnIntegers) {
  const Result result = run_text(R"(
data kind: int[T]
p ~ Dirichlet([1, 1, 1])
count ~ DiscreteUniform(1, 3)
x = 0
for t in range(T) do
  x ~ Normal(x, 1)
  kind[t] ~ Categorical(p)
  factor(log(count) / T)
return p, count
)",
                                 {{"kind", std::vector{0, 0, 1, 0, 2, 0, 0, 1, 0, 0, 0, 1}}}, with(6000, GetParam()));
  EXPECT_TRUE(result.reliable) << warnings_of(result);
  expect_mean(result.summary("p[0]"), 9.0 / 15);
  expect_mean(result.summary("p[2]"), 2.0 / 15);
  expect_mean(result.summary("count"), 14.0 / 6);
}

TEST_P(Parameters, RanksAreUniform) {
  EXPECT_LT(distance_from_uniform(calibration_ranks(with(500, GetParam()), 30, 10)), 1.63);
}

TEST_P(Parameters, NeedAParameter) {
  EXPECT_THAT([] { run_text(linear_model, {{"y", simulate(5, 1)}}, with(100, GetParam())); }, fails_with("has none"));
}

INSTANTIATE_TEST_SUITE_P(Methods, Parameters, ::testing::Values(Method::smc2, Method::pmmh));

TEST(Smc2, TakesInAnObservationFarSharperThanThePrior) {
  const Result result = run_text(
      "level ~ Normal(0, 1e4)\nx = 0\nfor t in range(3) do\n  x ~ Normal(x, 1e-9)\n"
      "  observe(\"y[{t}]\", Normal(level + x, 0.01), 5)\nreturn level\n",
      {}, with(2000, Method::automatic));
  EXPECT_EQ(result.method, Method::smc2);
  expect_mean(result.summary("level"), 5);
  EXPECT_NEAR(result.summary("level").sd, 0.01 / std::sqrt(3), 6e-4);
  expect_evidence(result, -1.5 * std::log(2 * std::numbers::pi) - std::log(1e4 * 1e-4 * std::sqrt(3)));
}

TEST(Smc2, GivesNoWeightToParametersWhoseFilterDies) {
  const Result result = run_text(
      "limit ~ Uniform(0, 4)\nx = 0\nfor t in range(3) do\n  x ~ Normal(x, 1)\n"
      "  condition(limit > t + 1 or x > 100)\nreturn limit\n",
      {}, with(3000, Method::smc2));
  expect_evidence(result, std::log(0.25));
  expect_mean(result.summary("limit"), 3.5);
}

}  // namespace
}  // namespace mote::testing
