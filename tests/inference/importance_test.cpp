// Importance sampling through the library, against exact answers.
#include <gmock/gmock.h>

#include <cmath>
#include <mote/model.hpp>
#include <numbers>

#include "../kernels/devices.hpp"

namespace mote {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::ThrowsMessage;

// The posterior of x is Normal(0.5, sqrt(0.5)), and the evidence is the density of Normal(0, sqrt(2)) at 1.
constexpr auto conjugate = "x ~ Normal(0, 1)\nobserve(\"y\", Normal(x, 1), 1)\n";
const double conjugate_evidence = -0.25 - std::log(4 * std::numbers::pi) / 2;

class Importance : public testing::TestWithParam<kernels::testing::Setting> {
 protected:
  static Result sample(const std::string& text, RunOptions options) {
    options.method = Method::importance;
    options.device = GetParam().kind;
    options.seed = options.seed.value_or(1);
    return run(Model::from_string(text), {}, options);
  }
};
INSTANTIATE_TEST_SUITE_P(Devices, Importance, testing::ValuesIn(kernels::testing::devices()),
                         testing::PrintToStringParamName());

TEST_P(Importance, GivesErrorsThatMatchTheSpreadOverSeeds) {
  constexpr int runs = 40;
  double mean_scores = 0;
  double evidence_scores = 0;
  for (int seed = 0; seed < runs; ++seed) {
    const Result result = sample(conjugate, {.particles = 20'000, .seed = seed});
    EXPECT_TRUE(result.reliable);
    mean_scores += std::pow((result.summary("x").mean - 0.5) / result.summary("x").mcse, 2);
    evidence_scores += std::pow((result.log_evidence - conjugate_evidence) / result.log_evidence_se, 2);
  }
  // The 0.001 and 0.999 quantiles of chi-squared with 40 degrees of freedom.
  for (const double scores : {mean_scores, evidence_scores})
    EXPECT_THAT(scores, AllOf(testing::Gt(17.9), testing::Lt(73.4)));
}

TEST_P(Importance, KeepsTheDrawsAskedForAndQuantilesWithout) {
  for (const std::int64_t draws : {0, 7, 10'000}) {
    const Result result = sample(conjugate, {.particles = 200'000, .draws = draws});
    const Summary& x = result.summary("x");
    EXPECT_THAT(x.draws, SizeIs(draws));
    EXPECT_NEAR(x.q50, 0.5, 0.07);
    EXPECT_NEAR(x.q95, 0.5 + 1.6449 * std::sqrt(0.5), 0.12);
  }
}

TEST_P(Importance, GivesOneResultForAnyNumberOfThreads) {
  const auto figures = [](int threads) {
    const Result result = sample(conjugate, {.particles = 100'003, .threads = threads});
    const Summary& x = result.summary("x");
    return std::tuple(result.log_evidence, result.pareto_k, x.mean, x.sd, x.mcse, x.draws);
  };
  EXPECT_EQ(figures(1), figures(5));
}

TEST_P(Importance, TakesEnoughParticlesByDefault) {
  const Result result = sample("x ~ Normal(0, 1)\ncondition(x > 3)\n", {});
  EXPECT_LE(result.summary("x").mcse, result.summary("x").sd / 50);
  EXPECT_LE(result.particles, 5'000'000);
  EXPECT_NEAR(result.log_evidence, std::log(std::erfc(3 / std::numbers::sqrt2) / 2), 5 * result.log_evidence_se);
  EXPECT_TRUE(result.reliable);
}

TEST_P(Importance, IsExactWhenNothingIsDrawn) {
  const Result result = sample("factor(-2.5)\nreturn value = 0.1\n", {.particles = 3});
  EXPECT_EQ(result.particles, 3);
  EXPECT_EQ(result.log_evidence, -2.5);
  EXPECT_EQ(result.log_evidence_se, 0);
  EXPECT_EQ(result.summary("value").sd, 0);
  EXPECT_THAT(result.summary("value").draws, AllOf(SizeIs(4000), Each(0.1)));
  EXPECT_TRUE(result.reliable);
}

TEST_P(Importance, SummarisesAValueOverTheParticlesThatHaveIt) {
  const Result result = sample("b ~ Bernoulli(0.25)\nif b == 1 then x ~ Uniform(2, 3)\n", {.particles = 100'000});
  const Summary& x = result.summary("x");
  EXPECT_NEAR(x.present, 0.25, 5 * std::sqrt(0.25 * 0.75 / 1e5));
  EXPECT_NEAR(x.mean, 2.5, 5 * x.mcse);
  EXPECT_GT(x.q05, 2);
}

TEST_P(Importance, TrustsTiedAndBoundedWeights) {
  for (const char* text : {"k ~ Poisson(3)\nfactor(-k)\n", "x ~ Uniform(0, 1)\nfactor(1e-6 * log(x) ^ 2)\n"}) {
    const Result result = sample(text, {.particles = 100'000});
    EXPECT_TRUE(result.reliable) << text;
    EXPECT_THAT(result.warnings, IsEmpty());
  }
}

// The weight 1 / x^0.95 of a uniform x has the Pareto shape 0.95.
TEST_P(Importance, DoubtsAHeavyTail) {
  const Result result = sample("x ~ Uniform(0, 1)\nfactor(-0.95 * log(x))\n", {.particles = 1'000'000});
  EXPECT_NEAR(result.pareto_k, 0.95, 4 * 1.95 / std::sqrt(1000));
  EXPECT_FALSE(result.reliable);
}

TEST_P(Importance, NamesTheObservationBehindACollapse) {
  const Result result = sample(std::string(conjugate) + "observe(\"sharp\", Normal(x, 1e-8), 0.3)\n", {});
  EXPECT_FALSE(result.reliable);
  EXPECT_LE(result.particles, 1'000'000);
  ASSERT_THAT(result.warnings, testing::Not(IsEmpty()));
  EXPECT_THAT(result.warnings.front().message, HasSubstr("too few particles"));
  EXPECT_THAT(result.warnings.back().message, HasSubstr("sharp"));
}

TEST_P(Importance, ReportsTheSameRareFaultOnAnyNumberOfThreads) {
  const auto message = [](int threads) -> std::string {
    try {
      sample("s ~ Normal(4, 1)\nx ~ Normal(0, s)\n", {.particles = 1'000'000, .threads = threads});
    } catch (const Error& error) {
      return error.what();
    }
    return "";
  };
  EXPECT_THAT(message(1), AllOf(HasSubstr("model.mote:2"), testing::Eq(message(4))));
}

TEST_P(Importance, RefusesExtinctionAndImpossibleCounts) {
  const auto refuses = [](const char* text) { return ThrowsMessage<Error>(HasSubstr(text)); };
  EXPECT_THAT([] { sample("x ~ Uniform(0, 1)\ncondition(x > 2)\n", {.particles = 1000}); }, refuses("model.mote:2"));
  EXPECT_THAT([] { sample(conjugate, {.particles = -1}); }, refuses("particles"));
  EXPECT_THAT([] { sample(conjugate, {.draws = 1'000'000'000}); }, refuses("draws"));
}

}  // namespace
}  // namespace mote
