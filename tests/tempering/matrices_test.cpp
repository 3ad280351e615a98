// Distributions of matrices in whole models, against their moments and their conjugate posteriors.
#include <gmock/gmock.h>

#include <cmath>
#include <mote/check.hpp>
#include <mote/model.hpp>
#include <numbers>

namespace mote {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

void expect_means(const Result& result, const Trace& exact) {
  EXPECT_TRUE(result.reliable);
  for (const auto& [name, mean] : exact)
    EXPECT_NEAR(result.summary(name).mean, mean, 4.5 * result.summary(name).mcse + 1e-12) << name;
}

TEST(Matrices, DrawsHaveTheirMoments) {
  const Model model = Model::from_string(R"(
s = [[4, 1, -2], [1, 2, 0.5], [-2, 0.5, 5]]
w ~ Wishart([3.5, 7], s)
v ~ InverseWishart(14, s)
r ~ LKJ(4, 1.5)
l ~ LKJCholesky(4, 1.5)
rr = r ^ 2
c = (l @ transpose(l)) ^ 2
ww = (w[0] - 3.5 * s) ^ 2
vv = (v - s / 10) ^ 2
return w, v, rr, c, ww, vv
)");
  expect_means(run(model, {}, {.particles = 200'000, .seed = 1}), {{"w[0,0,2]", -7},
                                                                   {"w[1,2,1]", 3.5},
                                                                   {"w[1,2,2]", 35},
                                                                   {"ww[2,1]", 3.5 * 10.25},
                                                                   {"v[2,0]", -0.2},
                                                                   {"v[1,2]", 0.05},
                                                                   {"v[2,2]", 0.5},
                                                                   {"vv[2,1]", (12 * 0.25 + 10 * 10) / 8800.},
                                                                   {"vv[2,2]", 50. / 800},
                                                                   {"rr[3,3]", 1},
                                                                   {"rr[0,1]", 1. / 6},
                                                                   {"rr[3,2]", 1. / 6},
                                                                   {"c[3,3]", 1},
                                                                   {"c[3,2]", 1. / 6}});
}

TEST(Matrices, TemperingFindsTheConjugatePosterior) {
  const Model model = Model::from_string(R"(
data y: real[N, 2]
model
  s ~ InverseWishart(5, [[2, 1], [1, 3]])
  y ~ MvNormalCholesky([0, 0], cholesky(s))
)");
  const Data data = Data().add_text(R"({"y": [[3, -2], [1, -4], [-2, 2], [4, 0]]})", "y.json");
  const Result result = run(model, data, {.method = Method::temper, .seed = 1});
  // The posterior is InverseWishart(9, [[32, -13], [-13, 27]]).
  expect_means(result, {{"s[0,0]", 32. / 6}, {"s[0,1]", -13. / 6}, {"s[1,1]", 4.5}});
  const double gammas = std::lgamma(4.5) + std::lgamma(4) - std::lgamma(2.5) - std::lgamma(2);
  EXPECT_NEAR(result.log_evidence, gammas - 4 * std::log(std::numbers::pi) + 2.5 * std::log(5) - 4.5 * std::log(695),
              4.5 * result.log_evidence_se);
}

TEST(Matrices, AreObservedWithMissingElements) {
  const Model model = Model::from_string(R"(
data r: real[2, 2]
data w: real[2, 2]
model
  k ~ Bernoulli(0.5)
  r ~ LKJ(2, 1 + k)
  w ~ Wishart(4, [[1, 0], [0, 1]])
)");
  const auto with = [&](const std::string& r) {
    return run(model, Data().add_text(R"({"w": [[2, 1], [1, null]], "r": )" + r + "}", "data.json"), {.seed = 1});
  };
  // The two densities of a correlation are 1 / 2 and 3 (1 - r^2) / 4.
  expect_means(with("[[1, 0.5], [0.5, 1]]"), {{"k", 9. / 17}, {"w[1,1]", 3.5}});
  EXPECT_THAT([&] { with("[[1, 0.4], [0.5, 1]]"); }, ThrowsMessage<Error>(HasSubstr("no matrix that LKJ can give")));
}

TEST(Matrices, AreGivenByTheirLowerTriangle) {
  const Model model = Model::from_string("w ~ Wishart(4, [[1, 0], [0, 1]])\n");
  const auto with = [&](const Trace& given) { return run(model, {}, {.seed = 1, .given = given}); };
  expect_means(with({{"w[0,0]", 2}, {"w[1,0]", 1}, {"w[0,1]", 1}}), {{"w[1,1]", 3.5}});
  EXPECT_THAT([&] { with({{"w[0,1]", 1}}); }, ThrowsMessage<Error>(HasSubstr("the lower triangle")));
}

TEST(Matrices, TheCheckerKnowsTheirArgumentsAndSupports) {
  EXPECT_THAT(check(Model::from_string("l ~ LKJCholesky(3, 2)\nx ~ Bernoulli(abs(l[1, 0]))\n")).findings,
              ::testing::IsEmpty());
  const CheckReport report = check(Model::from_string("n ~ Gamma(2, 1)\nw ~ Wishart(n, [[1, 0], [0, 1]])\n"));
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_EQ(report.findings[0].verdict, Verdict::violated);
  EXPECT_EQ(report.findings[0].span.text(), "n");
}

}  // namespace
}  // namespace mote
