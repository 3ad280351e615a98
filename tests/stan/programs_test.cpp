// Whole Stan programs: their statements, data, parameters and results.
#include <gmock/gmock.h>

#include <cmath>
#include <mote/check.hpp>
#include <mote/query.hpp>
#include <numbers>

#include "programs.hpp"

namespace mote::testing {
namespace {

using std::log;
using ::testing::HasSubstr;

TEST(Statements, LoopsJumpsAndFunctions) {
  const Result result = run_stan(R"(
    functions {
      real half(real x);
      real half(real x) { return x / 2; }
      int half(int n) { return n %/% 2; }
      real sigmoid(real x) { return 100; }
      int first_above(array[] real xs, data real limit) {
        for (i in 1:size(xs)) if (xs[i] > limit) return i;
        return 0;
      }
    }
    generated quantities {
      int odd = 0, steps = 0;
      real order = 0;
      array[2] vector[3] a;
      real old_style[2] = {half(3), half(3.0)};
      int found = first_above({1, 5, 9}, 4);
      real own = sigmoid(0) + inv_logit(0);
      for (i in 1:10) {
        if (i % 2 == 0) continue;
        if (i > 7) break;
        int twice = 2 * i;
        odd += twice / 2;
      }
      while (1) { steps += 1; if (steps == 3) break; }
      for (x in [[1, 2], [3, 4]]) order = 10 * order + x;
      profile("fill") { a[2][2:3] = [5, 6]'; a[2, {3, 2}] = a[2, 2:3]; a[2] .*= a[2]; }
      { real x = 1; } { vector[2] x = [1, 2]'; a[1, 1] = x[2]; }
    })");
  for (const auto& [name, exact] : Trace{{"odd", 16},
                                         {"steps", 3},
                                         {"order", 1324},
                                         {"old_style[1]", 1},
                                         {"old_style[2]", 1.5},
                                         {"found", 2},
                                         {"own", 100.5},
                                         {"a[2,2]", 36},
                                         {"a[2,3]", 25},
                                         {"a[1,1]", 2}}) {
    expect_mean(result, name, exact);
  }
}

TEST(Statements, ALoopSeesChangesToItsRange) {
  const Result result = run_stan(R"(
    generated quantities {
      int n = 2, last = 0;
      real total = 0;
      vector[2] x = [1, 2]';
      for (i in 1:n) { if (i < 3) n += 2; if (i == 5) break; last = i; }
      for (one in x) { x[2] = 5; total += one; }
    })");
  expect_mean(result, "last", 4);
  expect_mean(result, "total", 6);
}

TEST(TransformedData, GivesSizesAndIsDrawnOnce) {
  const std::string text = R"(
    data { int N; array[N] int y; array[max(y), 1, 2] real unused; matrix[0, 2] none; }
    transformed data {
      int positive = 0;
      real noise = normal_rng(0, 1);
      for (n in 1:N) positive += y[n] > 0;
      array[positive] int kept;
      vector[0] empty;
      { int next = 1; for (one in y) if (one > 0) { kept[next] = one; next += 1; } }
      positive *= 10;
    }
    parameters { vector[size(kept)] x; }
    model { x ~ normal(kept, 1); }
    generated quantities { int count = positive; real shared = noise; })";
  const Result result = run_stan(text, json(R"({"N": 3, "y": [2, 0, 1], "unused": [[[1, 2]], [[3, 4]]], "none": []})"));
  expect_mean(result, "x[1]", 2);
  expect_mean(result, "x[2]", 1);
  expect_mean(result, "count", 20);
  EXPECT_NEAR(result.summary("shared").sd, 0, 1e-9);
  EXPECT_THAT(error_of(text, json(R"({"N": 1, "y": [2], "unused": [[[1, 2]]], "none": []})")),
              HasSubstr("size 1 of unused must be 2, but is 1"));
}

TEST(Evidence, CountsTheTruncationByDeclaredBounds) {
  const Result result = run_stan(R"(
    data { int y; }
    parameters { real<lower=0.5, upper=1> p; real<lower=0> tau; real<lower=0, upper=4> u; }
    model { y ~ binomial(2, p); target += beta_lpdf(p | 2, 1); tau ~ normal(0, u); }
    generated quantities { int again = bernoulli_rng(p); int side = categorical_rng([0.25, 0.75]'); })",
                                 {{"y", 2}});
  // The prior is 8 p / 3 from 1/2 to 1.
  EXPECT_NEAR(result.log_evidence, log(0.625), 4 * result.log_evidence_se);
  expect_mean(result, "p", 62. / 75);
  expect_mean(result, "again", 62. / 75);
  expect_mean(result, "side", 1.75);
  expect_mean(result, "tau", 2 * std::sqrt(2 / std::numbers::pi));
}

TEST(Evidence, IsLeftOutWhereConstantsMayBeMissing) {
  const Result result = run_stan("parameters { real x; } model { x ~ normal(0, 1); target += x / 2; print(x); }");
  EXPECT_TRUE(std::isnan(result.log_evidence));
  expect_mean(result, "x", 0.5);
  ASSERT_EQ(result.warnings.size(), 1);
  EXPECT_THAT(result.warnings[0].message, HasSubstr("does not run `print`"));
}

TEST(Model, RejectsAndScoresRepeatedly) {
  const Result result = run_stan(R"(
    functions {
      real tilt_lpdf(real y, real rate) { return -rate * y; }
      void twice_lp(real x) { for (i in 1:2) x ~ exponential(0.25); }
    }
    parameters { real x; real y; }
    transformed parameters { real<lower=1> far = x; }
    model {
      x ~ exponential(1); x ~ tilt(1); twice_lp(x); twice_lp(x);
      y ~ uniform(0, 1);
      if (y > 0.5) reject("too large: ", y);
    })");
  expect_mean(result, "far", 1 + 1. / 3);
  expect_mean(result, "y", 0.25);
}

TEST(Density, UsesAnOverloadOfABuiltInDistribution) {
  const Model model = stan(R"(
    functions { real exponential_lpdf(real x, int rate) { return -10 * rate * x; } }
    parameters { real x; }
    model { x ~ exponential(2); x ~ exponential(1.0); })");
  EXPECT_NEAR(density(model, {}, {{"x", 3}}).log_density, -63, 1e-12);
}

TEST(Density, IncludesTruncation) {
  const Model model = stan(R"(
    data { int k; real y; }
    parameters { real<lower=0> rate; }
    model { y ~ exponential(rate) T[1, ]; k ~ poisson(rate) T[1, 2]; })");
  EXPECT_NEAR(density(model, {{"k", 2}, {"y", 1.5}}, {{"rate", 3}}).log_density, log(3) - 1.5 + log(4.5 / 7.5), 1e-12);
}

TEST(Density, OfStructuredTypesIsOverTheirFreeElements) {
  const Model model = stan(R"(
    parameters { array[2] simplex[3] p; positive_ordered[2] c; cholesky_factor_corr[2] L; cov_matrix[2] S; }
    model { p[2] ~ dirichlet([1, 1, 2]); c ~ exponential(1); target += L[2, 2] + S[2, 2]; })");
  Trace trace{{"p[1,1]", 0.1}, {"p[1,2]", 0.1}, {"p[2,1]", 0.2},        {"p[2,2]", 0.3},        {"c[1]", 1},
              {"c[2]", 2},     {"L[2,1]", 0.6}, {"S@cholesky[1,1]", 2}, {"S@cholesky[2,1]", 1}, {"S@cholesky[2,2]", 3}};
  // S is given by its Cholesky factor, whose Jacobian is 4 a^2 b for the diagonal a, b.
  EXPECT_NEAR(density(model, {}, trace).log_density, log(3) - 3 + 0.8 + 10 + log(48), 1e-12);
  trace["c[2]"] = 0.5;
  EXPECT_EQ(density(model, {}, trace).log_density, -INFINITY);
}

TEST(Tempering, SamplesParametersWithoutAPrior) {
  const Model model = stan(R"(
    data { int N; vector[N] y; array[3] int counts; }
    parameters { real mu; simplex[3] p; ordered[2] c; cholesky_factor_corr[3] L; corr_matrix[3] R; cov_matrix[2] S; }
    model {
      y ~ normal(mu, 2);
      counts ~ multinomial(p);
      c ~ std_normal();
      L ~ lkj_corr_cholesky(2);
      R ~ lkj_corr(2);
      S ~ wishart(5, [[2, 1], [1, 3]]);
    }
    generated quantities {
      real square_l = square(tcrossprod(L)[2, 3]);
      real square_r = square(R[2, 3]);
      int side = categorical_rng(p);
    })");
  const Result result = run(model, json(R"({"N": 2, "y": [1, 4], "counts": [0, 2, 5]})"), {.seed = 1});
  EXPECT_TRUE(std::isnan(result.log_evidence));
  for (const auto& [name, exact] : Trace{{"mu", 2.5},
                                         {"p[1]", 0.1},
                                         {"p[3]", 0.6},
                                         {"c[2]", std::numbers::inv_sqrtpi},
                                         {"square_l", 1. / 6},
                                         {"square_r", 1. / 6},
                                         {"S[1,2]", 5},
                                         {"S[2,2]", 15},
                                         {"side", 2.5}}) {
    expect_mean(result, name, exact);
  }
}

TEST(Evidence, CountsPriorsOfVectorsAndMatrices) {
  const Result result = run_stan(R"(
    data { int k; vector[2] y; }
    parameters { simplex[3] p; cov_matrix[2] S; corr_matrix[2] R; }
    model {
      p ~ dirichlet([1, 2, 5]); k ~ categorical(p);
      S ~ inv_wishart(4, identity_matrix(2)); y ~ multi_normal([0, 0], S);
      R ~ lkj_corr(3);
    })",
                                 {{"k", 2}, {"y", {1.0, 0.0}}});
  // y has a t law with 3 degrees of freedom and scale 1 / 3.
  EXPECT_NEAR(result.log_evidence, log(0.25 * 1.5 / std::numbers::pi) - 2.5 * log(2), 4 * result.log_evidence_se);
  expect_mean(result, "p[2]", 1. / 3);
}

TEST(Parameters, AreDrawnBeforeTheirOffsetAndMultiplier) {
  const Model model = stan(R"(
    parameters { real<lower=0> tau; vector<offset=1, multiplier=tau>[2] a; real<multiplier=tau> b; }
    model { tau ~ lognormal(0, 1.5); a ~ normal(1, tau); target += -square(b / tau) / 2 - log(tau); }
    generated quantities { real t = log(tau); real z = square((a[2] - 1) / tau) + square(b / tau); })");
  const Result result = run(model, {}, {.seed = 1});
  EXPECT_TRUE(result.reliable);
  expect_mean(result, "t", 0);
  expect_mean(result, "z", 2);
}

TEST(Model, SumsTheSlicesOfReduceSum) {
  const Model model = stan(R"(
    functions {
      real part_lpmf(array[] int k, int from, int to, vector x, real b) { return poisson_log_lupmf(k | b * x[from:to]); }
    }
    data { array[2] int k; }
    parameters { real b; }
    model { target += reduce_sum(part_lupmf, k, 1, [1, 2]', b); })");
  EXPECT_NEAR(density(model, json(R"({"k": [1, 2]})"), {{"b", log(2)}}).log_density, 4 * log(2) - 6, 1e-12);
}

TEST(Check, SeesNoJumpInADeclaredFormOrInWhatIsGenerated) {
  const Model model = stan(R"(
    parameters { vector[2] x; }
    transformed parameters { simplex[2] p = softmax(x); cov_matrix[2] S = diag_matrix(p); }
    model { x ~ std_normal(); }
    generated quantities { int k = x[1] > 0 ? bernoulli_rng(0.5) : 0; })");
  EXPECT_THAT(check(model, {}, {.hmc = true}).findings, ::testing::IsEmpty());
}

TEST(Query, SeesTransformedData) {
  const Model model = stan(R"(data { vector[3] y; }
    transformed data { int n = 0; for (one in y) n += one > 0;
      real top = 2 * max(y); }
    parameters { vector<lower=0, upper=top>[n] x; }
    model { target += sum(x); })");
  const auto range_of = [&](const std::string& line, const std::string& expression) {
    return std::get<ValueRange>(query(model, json(R"({"y": [1, -2, 3]})"),
                                      {.endpoint = Endpoint::value_range, .at = line, .expression = expression}));
  };
  EXPECT_EQ(range_of("5", "sum(x)").high, 12);
  EXPECT_EQ(range_of("3", "n").high, 2);
}

TEST(Check, NamesStansLinesAndIndices) {
  const CheckReport report = check(stan(R"(data { int<lower=1> N; vector[N] y; }
    parameters { real sigma; }
    model {
      for (n in 1:N) y[n] ~ normal(0, sigma);
    })"));
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_EQ(report.findings[0].verdict, Verdict::violated);
  EXPECT_EQ(report.findings[0].span.text(), "sigma");
  EXPECT_EQ(report.findings[0].span.line(), 4);
  EXPECT_EQ(report.findings[0].address, "y[1]");
}

}  // namespace
}  // namespace mote::testing
