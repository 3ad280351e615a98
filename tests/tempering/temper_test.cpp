// Tempering and `auto` through the library, against exact answers.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "../kernels/devices.hpp"
#include "calibration.hpp"

namespace mote {
namespace {

using std::numbers::pi;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr auto needle = "x ~ Normal(0, 1)\nobserve(\"y\", Normal(x, 1e-6), 0.3)\n";

double log_normal(double x, double variance) { return -(x * x / variance + std::log(2 * pi * variance)) / 2; }

void expect_mean(const Result& result, const std::string& name, double mean) {
  EXPECT_TRUE(result.reliable);
  EXPECT_NEAR(result.summary(name).mean, mean, 4.5 * result.summary(name).mcse) << name;
  EXPECT_LE(result.summary(name).mcse, result.summary(name).sd / 45) << name;
}

void expect_evidence(const Result& result, double log_evidence) {
  EXPECT_NEAR(result.log_evidence, log_evidence, 4.5 * result.log_evidence_se);
  EXPECT_LE(result.log_evidence_se, 0.05);
}

class Temper : public ::testing::TestWithParam<kernels::testing::Setting> {
 protected:
  static Result sample(const std::string& text, RunOptions options = {.method = Method::temper}) {
    options.device = GetParam().kind;
    options.seed = 1;
    return run(Model::from_string(text), {}, options);
  }
};

INSTANTIATE_TEST_SUITE_P(Devices, Temper, ::testing::ValuesIn(kernels::testing::devices()),
                         ::testing::PrintToStringParamName());

TEST_P(Temper, IsChosenOnlyWhereImportanceSamplingFails) {
  const Result easy = sample("x ~ Normal(0, 1)\nobserve(\"y\", Normal(x, 1), 1)\n", {});
  EXPECT_EQ(easy.method, Method::importance);
  const Result hard = sample(needle, {});
  EXPECT_EQ(hard.method, Method::temper);
  EXPECT_THAT(hard.reason, ::testing::AllOf(HasSubstr("importance sampling is not enough"), HasSubstr("fitted")));
  expect_evidence(hard, log_normal(0.3, 1));
  expect_mean(hard, "x", 0.3);
}

// The observed values could overflow, which is no jump in the density.
TEST_P(Temper, FitsItsStartToAThinRidge) {
  const Result result = sample(R"(x: real[8] ~ Normal(0, 1)
observe("gaps", Normal(0, 1e-3), 10 * (x[1:] - x[:7]))
)");
  EXPECT_THAT(result.reason, HasSubstr("1 stage from a Student t"));
  expect_mean(result, "x[3]", 0);
  EXPECT_NEAR(result.summary("x[3]").sd, std::sqrt(0.125), 0.02);
}

TEST_P(Temper, MapsEveryKindOfBound) {
  const Result result = sample(R"(rate ~ Gamma(2, 1)
observe("count", Poisson(100 * rate), 300)
p: real[3] ~ Dirichlet([1, 2, 3])
observe("counts", Multinomial(60, p), [10, 20, 30])
top ~ Uniform(0, 1)
x ~ Uniform(0, top)
observe("k", Binomial(50, x / top), 10)
below ~ Truncated(Normal(0, 1), -inf, 0)
factor(below)
return rate, p, share = x / top, top, below)");
  expect_mean(result, "rate", 302.0 / 101);
  expect_mean(result, "p[2]", 33.0 / 66);
  expect_mean(result, "share", 11.0 / 52);
  expect_mean(result, "top", 0.5);
  expect_mean(result, "below", 1 - std::exp(log_normal(1, 1)) / (std::erfc(1 / std::numbers::sqrt2) / 2));
}

TEST_P(Temper, MovesDrawsWhoseNumberIsRandom) {
  const Result result = sample(R"(n = 0
total = 0.
while sample("go[{n}]", Bernoulli(0.7)) do
  total += sample("step[{n}]", Normal(0, 1))
  n += 1
observe("y", Normal(total, 0.5), 3)
return n)");
  double evidence = 0;
  double first_moment = 0;
  for (int n = 0; n < 1000; ++n) {
    const double mass = 0.3 * std::pow(0.7, n) * std::exp(log_normal(3, n + 0.25));
    evidence += mass;
    first_moment += n * mass;
  }
  expect_evidence(result, std::log(evidence));
  expect_mean(result, "n", first_moment / evidence);
}

TEST_P(Temper, WeighsASpikeAgainstASlab) {
  const Result result = sample(R"(x ~ Mixture([0.5, 0.5], [Dirac(0.), Normal(0, 3)])
w ~ Weight(2, x)
observe("y", Normal(w, 0.1), 0.25)
return zero = x == 0)");
  const double spike = std::exp(log_normal(0.25, 0.01));
  const double slab = std::exp(log_normal(0.25, 9.01));
  expect_evidence(result, std::log(spike + slab));
  expect_mean(result, "zero", spike / (spike + slab));
}

TEST_P(Temper, CrossesAJumpInTheDensity) {
  const Result result = sample("x ~ Uniform(0, 4)\nfactor(2 * floor(x))\nreturn top = x > 3");
  const double total = 1 + std::exp(2) + std::exp(4) + std::exp(6);
  expect_evidence(result, std::log(total / 4));
  expect_mean(result, "top", std::exp(6) / total);
}

TEST_P(Temper, FindsAFarAndCorrelatedPosteriorUnderFlatPriors) {
  const Result result = sample(R"(a ~ Flat(-inf, inf); b ~ Flat(-inf, inf); s ~ Flat(0, inf)
observe("sum", Normal(a + 2000 * b, 0.1), 50000)
observe("slope", Normal(b, 10), 100)
observe("scale", Gamma(5, 0.001), s)
forecast ~ Poisson(s)
return a, b, s, forecast)",
                               {});
  expect_mean(result, "a", -150000);
  expect_mean(result, "forecast", 5000);
  EXPECT_NEAR(result.summary("b").sd, 10, 0.6);
  EXPECT_TRUE(std::isnan(result.log_evidence));
}

TEST_P(Temper, WorksInSinglePrecision) {
  const Result result = sample("p ~ Beta(1, 1)\nobserve(\"k\", Binomial(1000, p), 314)",
                               {.method = Method::temper, .precision = Precision::f32});
  expect_evidence(result, -std::log(1001));
  expect_mean(result, "p", 315.0 / 1002);
}

TEST_P(Temper, GivesOneResultOnAnyNumberOfThreads) {
  constexpr auto model =
      "k ~ Poisson(3)\nx ~ Normal(k, 1)\nif x > 2 then z ~ Gamma(2, 1) else z = 1\nobserve(\"y\", Normal(x * z, 0.05), "
      "4)";
  const Result one = sample(model, {.method = Method::temper, .particles = 1000, .threads = 1});
  const Result three = sample(model, {.method = Method::temper, .particles = 1000, .threads = 3});
  EXPECT_EQ(one.log_evidence, three.log_evidence);
  EXPECT_EQ(one.summary("x").draws, three.summary("x").draws);
}

// Of log(tau), under a flat prior on tau.
double mean_log_scale(const std::function<double(double)>& log_likelihood) {
  double total = 0;
  double first_moment = 0;
  for (int i = -2000; i < 600; ++i) {
    const double log_tau = i / 100.0;
    const double mass = std::exp(log_tau + log_likelihood(std::exp(log_tau)));
    total += mass;
    first_moment += mass * log_tau;
  }
  return first_moment / total;
}

constexpr auto effects = "data y: real[8] = [1.9, 0.5, -0.3, 0.6, -0.1, 0.1, 1.8, 0.7]\ntau ~ Flat(0, inf)\n";

double log_likelihood_of_effects(double tau) {
  double sum = 0;
  for (const double y : {1.9, 0.5, -0.3, 0.6, -0.1, 0.1, 1.8, 0.7}) sum += log_normal(y, 1 + tau * tau);
  return sum;
}

TEST_P(Temper, FillsTheNeckOfACentredFunnel) {
  const Result result =
      sample(std::string(effects) + "theta: real[8] ~ Normal(0, tau)\ny ~ Normal(theta, 1)\nreturn scale = log(tau)",
             {.particles = 20'000});
  expect_mean(result, "scale", mean_log_scale(log_likelihood_of_effects));
}

TEST_P(Temper, CarriesRatesAndSharesWithTheirConcentration) {
  // The last factor weighs nothing, but makes the draws latents. So each log concentration keeps its prior.
  const Result result = sample(R"(a ~ Flat(-inf, inf); b ~ Flat(-inf, inf)
factor(-((a - 5)^2 + (b - 5)^2) / 8)
rate: real[6] ~ Gamma(exp(a) + 1, exp(a) + 1)
share: real[6] ~ Beta(exp(b) + 1, exp(b) + 1)
factor(1e-9 * (sum(rate) + sum(share)))
return a, b)");
  expect_mean(result, "a", 5);
  expect_mean(result, "b", 5);
  EXPECT_NEAR(result.summary("b").sd, 2, 0.12);
}

TEST_P(Temper, DoubtsANeckThatItCannotFill) {
  const Result result = sample(std::string(effects) + R"(theta: real[8] ~ Flat(-inf, inf)
factor(-8 * log(tau) - sum(theta * theta) / (2 * tau * tau))
y ~ Normal(theta, 1)
return scale = log(tau))");
  ASSERT_FALSE(result.reliable);
  EXPECT_THAT(result.warnings.back().message, HasSubstr("funnel"));
  EXPECT_NEAR(result.summary("scale").mean, mean_log_scale(log_likelihood_of_effects),
              3 * result.summary("scale").mcse);
}

// In each, a mode that starts with 1/3000 of the particles ends with half of them.
TEST_P(Temper, FindsAModeThatThePilotMisses) {
  for (const char* text :
       {"observe(\"y\", Mixture([sigmoid(-8), sigmoid(8)], [Normal(x, 0.01), Normal(x - 4, 0.01)]), 0)\n"
        "return rare = x > 2",
        "k ~ DiscreteUniform(0, 3000)\nfactor(-x^2 * 1e4 + (if k == 7 then log(3000) else 0))\n"
        "return rare = k == 7"}) {
    const Result result = sample(std::string("x ~ Normal(0, 1)\n") + text);
    EXPECT_NEAR(result.summary("rare").mean, 0.5, 4 * result.summary("rare").mcse) << text;
    EXPECT_LT(result.summary("rare").mcse, 0.05) << text;
  }
}

// Each row has a count, which the second model reads in another row's iteration.
TEST_P(Temper, MovesALatentForEachRow) {
  constexpr int rows = 24;
  double log_evidence = 0;
  double total = 0;
  for (int i = 0; i < rows; ++i) {
    double evidence = 0;
    double first_moment = 0;
    for (int k = 0; k < 20; ++k) {
      const double mass = std::exp(-1 - std::lgamma(k + 1) + log_normal(i / 10.0 - k, 1));
      evidence += mass;
      first_moment += k * mass;
    }
    log_evidence += std::log(evidence);
    total += first_moment / evidence;
  }
  for (const std::string index : {"i", "23 - i"}) {
    const Result result = sample("z: int[24] ~ Poisson(1)\nfor i in range(24) do observe(\"y[{i}]\", Normal(z[" +
                                 index + "], 1), i / 10)\nreturn total = sum(z)");
    expect_evidence(result, log_evidence);
    expect_mean(result, "total", total);
  }
}

TEST_P(Temper, DoubtsParticlesThatCannotMove) {
  const Result result = sample(R"(a ~ DiscreteUniform(0, 200); b ~ DiscreteUniform(0, 200)
condition(a == b)
observe("y", Normal(a, 3), 100))",
                               {.method = Method::temper, .particles = 4000});
  EXPECT_FALSE(result.reliable);
  ASSERT_FALSE(result.warnings.empty());
  EXPECT_THAT(result.warnings.front().message, HasSubstr("too few ancestors"));
}

TEST_P(Temper, NamesFaultsAndExtinction) {
  const auto refuses = [](const char* text) { return ThrowsMessage<Error>(HasSubstr(text)); };
  EXPECT_THAT([] { sample("s ~ Normal(1, 1)\nobserve(\"y\", Normal(0, s), 1)"); }, refuses("the sd of Normal must"));
  EXPECT_THAT([] { sample("x ~ Uniform(0, 1)\ncondition(x > 2)"); }, refuses("model.mote:2"));
  EXPECT_THAT([] { sample(needle, {.method = Method::temper, .particles = 1'000'000'000'000}); },
              refuses("has room for"));
}

TEST_P(Temper, ReportsProgressAndStopsWhenAsked) {
  for (const Method method : {Method::importance, Method::temper}) {
    std::atomic<bool> stop = false;
    const auto heard = [&](const Progress& progress) { stop = progress.method == method && progress.fraction > 0; };
    EXPECT_THAT(
        [&] {
          sample(needle, {.method = method, .particles = 10'000'000, .threads = 1, .progress = heard, .stop = &stop});
        },
        ThrowsMessage<Error>(HasSubstr("interrupted")));
  }
}

TEST(Calibration, GivesUniformRanks) {
  for (const bool change_known : {true, false}) {
    for (const auto& [name, ranks] : calibration::ranks(change_known, 24)) {
      EXPECT_LT(testing::distance_from_uniform(ranks), 1.95) << name;
    }
  }
}

}  // namespace
}  // namespace mote
