// Where Stan goes on and mote's own language would stop: invalid arguments, NaN, and sizes that the program computes.
#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include "programs.hpp"

namespace mote::testing {
namespace {

using ::testing::Contains;
using ::testing::Field;
using ::testing::HasSubstr;

const double half_normal_mean = std::sqrt(2 / std::numbers::pi);

auto warns(const std::string& text) { return Contains(Field(&Diagnostic::message, HasSubstr(text))); }

TEST(Rejections, GiveWeightZeroToInvalidArguments) {
  const Result result = run_stan(R"(
    functions { real positive(real x) { if (x <= 0) reject("negative"); return x; } }
    parameters { real<lower=-1, upper=2> p; real x; real y; }
    model { 1 ~ bernoulli(p); x ~ std_normal(); y ~ std_normal(); target += 0 * positive(x) + 0 * log(y); })");
  expect_mean(result, "p", 2. / 3);
  expect_mean(result, "x", half_normal_mean);
  expect_mean(result, "y", half_normal_mean);
  EXPECT_TRUE(std::isnan(result.log_evidence));
  EXPECT_THAT(result.warnings, warns("some points were rejected"));
}

TEST(Rejections, LeaveErrorsThatNoPointEscapesOrThatAreFatal) {
  const auto error_in = [](const std::string& rest) {
    return error_of("parameters { real x; } model { x ~ std_normal(); " + rest + " }");
  };
  EXPECT_THAT(error_in("1 ~ normal(0, -abs(x));"), HasSubstr("the sd of Normal must be positive"));
  EXPECT_THAT(error_in("1 ~ normal(0, x); if (x > 1) fatal_error(\"too far\");"), HasSubstr("too far"));
  EXPECT_THAT(error_in("target += [1, 2][x > 0];"), HasSubstr("the index 0 is out of range"));
  EXPECT_THAT(error_in("} generated quantities { real y = normal_rng(0, -abs(x));"), HasSubstr("the sd of Normal"));
}

TEST(GeneratedQuantities, AreNanWhereTheyFailAndLeaveThePosteriorAlone) {
  for (const std::string model : {"x ~ std_normal();", "target += -x ^ 2 / 2;"}) {
    const Result result = run(stan("parameters { real x; } model { " + model + R"( }
      generated quantities { vector[2] p = dirichlet_rng([x, x]'); real copy = x; })"),
                              {}, {.seed = 1});
    expect_mean(result, "x", 0);
    expect_mean(result, "copy", half_normal_mean);
    expect_mean(result, "p[1]", 0.5);
    EXPECT_NEAR(result.summary("copy").present, 0.5, 0.04);
    EXPECT_THAT(result.warnings, warns("the alpha of Dirichlet must be positive"));
  }
}

TEST(Nan, IsAnErrorOnlyWhereItIsScored) {
  const std::string start = "transformed data { vector[2] z = log([1, -1]'); } parameters { real x; }";
  const Result result =
      run_stan(start + "model { x ~ normal(z[1], 1); } generated quantities { real y = sqrt(x) ^ 2; }");
  expect_mean(result, "y", half_normal_mean);
  EXPECT_THAT(result.warnings, warns("`y` is NaN in"));
  EXPECT_THAT(error_of(start + "model { x ~ std_normal(); x ~ normal(z, 1); }"), HasSubstr("must be finite, but is"));
}

TEST(Sizes, MayBeCountedByTheProgram) {
  const std::string text = R"(
    functions {
      int count(array[] int g) { int n = 0; for (one in g) n += one; return n; }
      array[] int which(array[] int g) {
        array[count(g)] int found;
        int next = 1;
        for (i in 1:size(g)) if (g[i]) { found[next] = i; next += 1; }
        return found;
      }
    }
    data { array[3] int g; vector[3] y; }
    parameters { real mu; simplex[count(g)] p; }
    model { mu ~ std_normal(); p ~ dirichlet(ones_vector(rows(p))); y[which(g)] ~ normal(mu, 1); })";
  const Result result = run(stan(text), json(R"({"g": [1, 0, 1], "y": [1, 50, 2]})"), {.seed = 1});
  expect_mean(result, "mu", 1);
  expect_mean(result, "p[2]", 0.5);
}

TEST(Sizes, HaveALimitWhereNoBoundIsInSight) {
  EXPECT_THAT(error_of("model { int n = 0; for (i in 1:40) n += i; vector[n] v; }"),
              HasSubstr("has room for 100, but it is 820"));
}

}  // namespace
}  // namespace mote::testing
