#include <mote/output.hpp>

#include "runs.hpp"

namespace mote::testing {
namespace {

using ::testing::HasSubstr;

void expect_smoothed(const Result& result, const Kalman& exact, const std::string& name = "x", std::size_t shift = 0) {
  EXPECT_TRUE(result.reliable) << warnings_of(result);
  Coverage coverage;
  for (std::size_t t = 0; t < exact.smoothed.size(); ++t) {
    const Summary& summary = result.summary(indexed(name, t + shift));
    coverage.add(summary.mean - exact.smoothed[t].mean, summary.mcse);
    EXPECT_NEAR(summary.sd, std::sqrt(exact.smoothed[t].variance), 6 * summary.mcse) << summary.name;
  }
  EXPECT_GT(coverage.share(), 0.8);
  EXPECT_NEAR(std::log(coverage.width()), 0, std::log(2));
}

TEST(Filter, ErrorBarsCoverTheKalmanAnswers) {
  const Model model = Model::from_string(linear_model);
  Coverages coverages;
  for (int seed = 0; seed < 20; ++seed) {
    const std::vector<double> series = simulate(60, seed);
    coverages.add(run(model, {{"y", series}}, with(3000, Method::filter, seed)), Kalman(series));
  }
  for (const Coverage& coverage : {coverages.evidence, coverages.last}) EXPECT_GE(coverage.share(), 0.8);
  for (const Coverage& coverage : {coverages.filtered, coverages.smoothed}) EXPECT_GE(coverage.share(), 0.9);
  for (const Coverage& coverage : {coverages.evidence, coverages.last, coverages.filtered, coverages.smoothed})
    EXPECT_NEAR(std::log(coverage.width()), 0, std::log(1.7));
}

TEST(Filter, KeepsTheSpreadBesideFarValuesOfTinyWeight) {
  constexpr double width = 0.1;
  // The prior is all but flat near 20, so the posterior is the Student t itself.
  const Result result = run_text(R"(
x ~ LogNormal(0, 12)
observe("y", StudentT(10, x, 0.1), 20)
return x
)",
                                 {}, with(2'000'000));
  EXPECT_NEAR(result.variables.at(0).sd, width * std::sqrt(10.0 / 8), 0.015);
  expect_mean(result.variables.at(0), 20);
}

TEST(Filter, IsSeldomBothWrongAndTrustedAfterOutliersInARow) {
  const Model model = Model::from_string(R"(
data y: real[T]
x ~ Normal(0, 1)
for t in range(T) do
  x ~ Normal(0.9 * x, 0.5)
  y[t] ~ Normal(x, 1)
return x
)");
  constexpr int runs = 60;
  int misled = 0;
  int warned = 0;
  for (int seed = 0; seed < runs; ++seed) {
    std::vector<double> series = simulate(50, seed);
    for (int t = 20; t < 25; ++t) series[t] += 4;
    const Result result = run(model, {{"y", series}}, with(3000, Method::filter, seed));
    const double error = std::abs(result.log_evidence - Kalman(series).log_evidence);
    misled += result.reliable && error > 2 * result.log_evidence_se ? 1 : 0;
    warned += ::testing::Value(warnings_of(result), ::testing::ContainsRegex("surprise the model.*y\\[2.]")) ? 1 : 0;
  }
  EXPECT_LE(misled, runs / 10);
  EXPECT_GE(warned, runs / 10);
}

TEST(Filter, SmoothsALongSeriesWithGaps) {
  std::vector<double> series = simulate(1500, 2);
  std::fill_n(series.begin() + 700, 30, std::nan(""));
  const Kalman exact(series);
  const Result result = run_text(linear_model, {{"y", series}}, with(5000));
  expect_evidence(result, exact.log_evidence);
  expect_smoothed(result, exact);
  expect_mean(result.summary("y[715]"), exact.smoothed[715].mean);
  EXPECT_LT(result.summary("x[0]").mcse, result.summary("x[0]").sd / 30);
}

TEST(Filter, DrawsAreWholePaths) {
  const std::vector<double> series = simulate(300, 3);
  const Result result = run_text(linear_model, {{"y", series}}, with(2000));
  EXPECT_EQ(result.summary("last").draws, result.summary("x[299]").draws);
  const Summary& before = result.summary("x[10]");
  const Summary& after = result.summary("x[11]");
  double covariance = 0;
  for (std::size_t i = 0; i < before.draws.size(); ++i)
    covariance +=
        (before.draws[i] - before.mean) * (after.draws[i] - after.mean) / static_cast<double>(before.draws.size());
  const Kalman exact(series);
  const double variance = exact.filtered[10].variance;
  EXPECT_NEAR(covariance, 0.9 * variance / (0.81 * variance + 0.25) * exact.smoothed[11].variance, 0.03);
}

TEST(Filter, SaysWhenAncestorsAreTooFew) {
  const char* accumulating = R"(
data y: real[T]
x ~ Normal(0, 1)
for t in range(T) do
  shock ~ Normal(0, 0.5)
  x = 0.9 * x + shock
  y[t] ~ Normal(x, 1)
  record x
)";
  const Result result = run_text(accumulating, {{"y", simulate(1000, 4)}}, with(2000));
  EXPECT_FALSE(result.reliable);
  EXPECT_THAT(warnings_of(result), HasSubstr("too few ancestors"));
  const std::vector<double> series = simulate(30, 4);
  expect_smoothed(run_text(accumulating, {{"y", series}}, with(20'000)), Kalman(series));
}

TEST(Filter, FollowsAnArrayThatTheLoopFills) {
  const std::vector<double> series = simulate(400, 5);
  const Kalman exact(series);
  const Result result = run_text(R"(
data y: real[T]
path: real[T + 1]
path[0] ~ Normal(0, 1)
for t in range(T) do
  path[t + 1] ~ Normal(0.9 * path[t], 0.5)
  y[t] ~ Normal(path[t + 1], 1)
return path, last = path[T]
)",
                                 {{"y", series}}, with(5000));
  expect_evidence(result, exact.log_evidence);
  expect_smoothed(result, exact, "path", 1);
  expect_mean(result.summary("last"), exact.filtered.back().mean);
  EXPECT_EQ(result.variables.size(), 402);
  EXPECT_TRUE(result.filtered.empty());
}

// Each is the same law as `linear_model`, and keeps its state across cuts in another way.
TEST(Filter, CutsEveryShapeOfProgram) {
  const std::vector<double> series = simulate(48, 6);
  const Kalman exact(series);
  for (const std::string body : {
           "for a in range(4) do\n  for b in range(12) do\n    x ~ Normal(0.9 * x, 0.5)\n    y[12 * a + b] ~ Normal(x, "
           "1)\n",
           "t = 0\nwhile t < T do\n  x ~ Normal(0.9 * x, 0.5)\n  y[t] ~ Normal(x, 1)\n  t += 1\n",
           "for t in range(20) do\n  x ~ Normal(0.9 * x, 0.5)\n  y[t] ~ Normal(x, 1)\n"
           "for t in range(20, T) do\n  x ~ Normal(0.9 * x, 0.5)\n  observe(\"z[{t}]\", Normal(x, 1), y[t])\n",
           "s = [x, 0.0]\nfor t in range(T) do\n  s ~ MvNormal([0.9 * s[0], s[1]], [[0.25, 0], [0, 1]])\n"
           "  y[t] ~ Normal(s[0], 1)\nx = s[0]\n",
           "m: real[T, 2]\nfor t in range(T) do\n  m[t, 1] ~ Normal(0.9 * (if t == 0 then x else m[t - 1, 1]), 0.5)\n"
           "  y[t] ~ Normal(m[t, 1] + m[t, 0], 1)\nx = m[T - 1, 1]\n",
           "m: real[T]\nfor t in range(T) do\n  x ~ Normal(0.9 * x, 0.5)\n  m[T - 1 - t] = x\n  y[t] ~ Normal(x, 1)\nx "
           "= m[0]\n",
           "scale = cumsum(0 * y + 1)\nflip = true\nfor t in range(T) do\n  flip = not flip\n  x ~ Normal(0.9 * x, "
           "0.5)\n"
           "  if flip then y[t] ~ Normal(x, scale[t] - t) else y[t] ~ Normal(x, 1)\n",
           "for t in range(T) do\n  x ~ Normal(0.9 * x, 0.5) via Normal(0.7 * x + 0.2 * y[t], 0.5)\n  y[t] ~ Normal(x, "
           "1)\n",
           "for t in range(T) do\n  shocks = 0\n  k = 0\n  n ~ DiscreteUniform(1, 3)\n  while k < n do\n"
           "    e ~ Normal(0, 0.5 / sqrt(n))\n    shocks += e\n    k += 1\n  x = 0.9 * x + shocks\n  y[t] ~ Normal(x, "
           "1)\n",
       }) {
    SCOPED_TRACE(body);
    const Result result =
        run_text("data y: real[T]\nx ~ Normal(0, 1)\n" + body + "return x\n", {{"y", series}}, with(10'001));
    expect_evidence(result, exact.log_evidence);
    expect_mean(result.summary("x"), exact.filtered.back().mean);
    EXPECT_LT(result.log_evidence_se, 0.12);
  }
}

TEST(Filter, TakesDrawsFromAGuide) {
  const std::vector<double> series = simulate(8, 7);
  const Result result = run_text(R"(
data y: real[T]
model
  x = sample("start", Normal(0, 1))
  for t in range(T) do
    x = sample("x[{t}]", Normal(0.9 * x, 0.5))
    y[t] ~ Normal(x, 1)
  return x
guide
  for t in range(T) do
    sample("x[{t}]", Normal(y[t] / 2, 1))
)",
                                 {{"y", series}}, with(100'000));
  expect_evidence(result, Kalman(series).log_evidence);
  expect_mean(result.summary("x"), Kalman(series).filtered.back().mean);
}

TEST(Filter, EvidenceIsUnbiasedAtEveryThreshold) {
  const std::vector<double> series = simulate(6, 8);
  const Model model = Model::from_string(
      "data y: real[T]\nx ~ Normal(0, 1)\nfor t in range(T) do\n"
      "  x ~ Normal(0.9 * x, 0.5)\n  y[t] ~ Normal(x, 1)\n");
  for (const double threshold : {0.0, 0.5, 1.0}) {
    RunOptions options = with(200'000);
    options.ess_threshold = threshold;
    expect_evidence(run(model, {{"y", series}}, options), Kalman(series).log_evidence);
  }
}

TEST(Filter, GivesOneResultForAnyNumberOfThreads) {
  std::vector<std::string> texts;
  for (const int threads : {1, 3}) {
    RunOptions options = with(70'001);
    options.threads = threads;
    Result result = run_text(linear_model, {{"y", simulate(60, 9)}}, options);
    result.seconds = {};
    texts.push_back(to_json(result));
  }
  EXPECT_EQ(texts[0], texts[1]);
}

TEST(Filter, ForecastsPastTheData) {
  std::vector<double> series = simulate(50, 10);
  RunOptions options = with(50'000, Method::automatic);
  options.forecast = 4;
  const Result result = run_text(linear_model, {{"y", series}}, options);
  series.resize(54, std::nan(""));
  const Kalman exact(series);
  EXPECT_EQ(result.method, Method::filter);
  expect_evidence(result, exact.log_evidence);
  expect_mean(result.summary("y[53]"), exact.filtered[53].mean);
  EXPECT_NEAR(result.summary("y[53]").sd, std::sqrt(exact.filtered[53].variance + 1), 0.03);
}

TEST(Filter, ReportsAValueThatOnlySomeParticlesRecord) {
  const Result result =
      run_text("for t in range(3) do\n  b ~ Bernoulli(0.25)\n  if b then record z = 2 * t\n", {}, with(40'000));
  EXPECT_NEAR(result.summary("z[2]").present, 0.25, 0.01);
  EXPECT_EQ(result.summary("z[2]").mean, 4);
}

TEST(Filter, SumsLogisticTermsAcrossCuts) {
  const Result result = run_text(
      "data y: int[T, 40]\nfor t in range(T) do\n  x ~ Normal(0, 1)\n  factor(-softplus(0 * x))\n"
      "  y[t] ~ BernoulliLogit(0 * x)\n",
      {{"y", std::vector(3, std::vector(40, 1.0))}}, with(100));
  EXPECT_NEAR(result.log_evidence, -123 * std::numbers::ln2, 1e-9);
}

TEST(Filter, NamesTheStepOfAFault) {
  const auto faulty = [] {
    run_text(
        "data y: real[T]\ns = 3\nfor t in range(T) do\n  fall ~ Uniform(0.4, 0.5)\n  s -= fall\n  y[t] ~ Normal(0, "
        "s)\n",
        {{"y", std::vector(9, 0.0)}}, with(1000));
  };
  EXPECT_THAT(faulty, fails_with("but is -"));
  EXPECT_THAT(faulty, fails_with("y[6]"));
}

TEST(Filter, DistrustsParametersThatItNeverRenews) {
  const Result result = run_text(
      "data y: real[T]\nnoise ~ Uniform(0, 3)\nx = 0\nfor t in range(T) do\n"
      "  x ~ Normal(0.9 * x, 0.5)\n  y[t] ~ Normal(x, noise)\nreturn x\n",
      {{"y", simulate(1000, 11)}}, with(2000));
  EXPECT_FALSE(result.reliable);
  EXPECT_THAT(warnings_of(result), HasSubstr("smc2"));
}

}  // namespace
}  // namespace mote::testing
