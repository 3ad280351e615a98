// Gradients against central differences, through the library's `density`.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <mote/model.hpp>
#include <random>

namespace mote {
namespace {

Trace gradient_of(const Model& model, const Trace& trace) {
  return density(model, {}, trace, {.gradient = true}).gradient.value_or(Trace());
}

// One random direction checks every element at once, for two compilations.
void expect_slope_agrees(const std::string& text, const Trace& trace) {
  SCOPED_TRACE(text);
  constexpr double step = 1e-6;
  const Model model = Model::from_string(text);
  const Trace gradient = gradient_of(model, trace);
  ASSERT_FALSE(gradient.empty());
  std::mt19937_64 random(text.size());
  Trace above = trace;
  Trace below = trace;
  double expected = 0;
  for (const auto& [address, slope] : gradient) {
    const double direction = std::uniform_real_distribution(0.1, 0.3)(random);
    above[address] += step * direction;
    below[address] -= step * direction;
    expected += slope * direction;
  }
  const double measured = (density(model, {}, above).log_density - density(model, {}, below).log_density) / (2 * step);
  EXPECT_NEAR(expected, measured, 1e-6 * (1 + std::abs(measured)));
}

// Bounded arithmetic on three scalars and an array, under nested branches and loops of every kind.
class RandomProgram {
 public:
  explicit RandomProgram(int seed) : random_(seed) {
    text = "a ~ Normal(0, 1); b ~ Normal(0, 1); c ~ Normal(0, 1)\nv: real[4] ~ Normal(0, 1)\n";
    block(0, 5);
    text += "factor(a * sin(b) + c + dot(v, [1, 2, 3, 4]))\n";
    for (const char* address : {"a", "b", "c", "v[0]", "v[1]", "v[2]", "v[3]"}) {
      trace[address] = std::normal_distribution()(random_);
    }
  }

  std::string text;
  Trace trace;

 private:
  int below(int count) { return std::uniform_int_distribution(0, count - 1)(random_); }
  std::string index() {
    return counters_.empty() ? std::to_string(below(4)) : fmt::format("({} + {}) % 4", counters_.back(), below(4));
  }
  std::string variable() { return below(3) == 0 ? "v[" + index() + "]" : std::string(1, "abc"[below(3)]); }
  std::string condition() { return fmt::format("{} > 0.{}1", variable(), below(5)); }

  std::string expression(int depth) {
    if (depth == 0) return variable();
    const std::string x = expression(depth - 1);
    const std::string y = expression(below(depth));
    constexpr auto forms = std::to_array<std::string_view>(
        {"({0} + {1})", "({0} - 0.5 * {1})", "tanh({0} * {1})", "({0} / (2 + cos({1})))", "sqrt(1 + {0}^2)",
         "softplus({0})", "log(1.5 + sin({0}))", "max({0}, 0.9 * {1} + 0.01)", "exp(-abs({0}))", "sigmoid({0})",
         "atan2({0}, 1.1 + cos({1}))", "(if {0} > 0.01 then sqrt({0}) else {1})", "mean(sin(v * {0}))",
         "lgamma(2 + erf({0}))"});
    return fmt::format(fmt::runtime(forms[below(forms.size())]), x, y);
  }

  void line(int depth, const std::string& statement) { text += std::string(2 * depth, ' ') + statement + '\n'; }

  void block(int depth, int statements) {
    for (int i = 0; i < statements; ++i) {
      const int kind = below(depth < 3 ? 8 : 4);
      const std::string name = fmt::format("i{}", ++names_);
      if (kind < 3) {
        const std::string target = variable();
        line(depth, fmt::format("{} = {}", target, expression(2)));
      } else if (kind == 3) {
        line(depth, fmt::format("factor(sin({}))", expression(1)));
      } else if (kind == 4) {
        line(depth, fmt::format("if {} then", condition()));
        block(depth + 1, 2);
        line(depth, "else");
        block(depth + 1, 1);
      } else {
        const std::string limit = kind == 6 && !counters_.empty() ? counters_.back() + " + 1" : "3";
        if (kind == 7) line(depth, name + " = 0");
        line(depth, kind == 7 ? fmt::format("while {0} < 3 and ({0} < 1 or {1} > 0.01) do", name, expression(1))
                              : fmt::format("for {} in range({}) do", name, limit));
        counters_.push_back(name);
        block(depth + 1, 1 + below(2));
        counters_.pop_back();
        if (kind == 7) line(depth + 1, name + " += 1");
      }
    }
  }

  std::mt19937 random_;
  std::vector<std::string> counters_;
  int names_ = 0;
};

TEST(Gradient, AgreesWithDifferencesOnRandomPrograms) {
  for (int seed = 0; seed < 40; ++seed) {
    const RandomProgram program(seed);
    expect_slope_agrees(program.text, program.trace);
  }
}

TEST(Gradient, ReachesTheOutcomeAndParametersOfEveryContinuousLaw) {
  for (const char* law : {"Normal(a, b)",
                          "Cauchy(a, b)",
                          "StudentT(3 * b, a, b)",
                          "Laplace(a, b)",
                          "Logistic(a, b)",
                          "Gumbel(a, b)",
                          "Exponential(b)",
                          "Gamma(a, b)",
                          "Gamma(2000 * a, 2000 * b)",
                          "InverseGamma(a, b)",
                          "ChiSquared(b)",
                          "LogNormal(a, b)",
                          "HalfNormal(b)",
                          "HalfCauchy(b)",
                          "Weibull(a, b)",
                          "Pareto(a / 2, b)",
                          "Uniform(-a, b)",
                          "Beta(a, b)",
                          "VonMises(a, b)",
                          "Truncated(Normal(a, b), -a, b)",
                          "Truncated(Gamma(a, b), 0.1, b)",
                          "Truncated(StudentT(3 * b, a, b), 0, inf)",
                          "Censored(Normal(a, b), 0, 2)",
                          "Mixture([a, 1 - a], [Normal(a, b), Gamma(a, b)])"}) {
    expect_slope_agrees(fmt::format("a ~ Uniform(0, 1); b ~ Uniform(0, 5)\nx ~ {}", law),
                        {{"a", 0.7}, {"b", 1.3}, {"x", 0.55}});
  }
}

TEST(Gradient, ReachesTheParametersOfCountsAndVectors) {
  for (const char* observation :
       {"Bernoulli(a), 1", "BernoulliLogit(b), 0", "Binomial(9, a), 4", "BinomialLogit(9, b), 4",
        "BetaBinomial(9, a, b), 4", "Poisson(b), 3", "NegativeBinomial(b, a), 3", "Geometric(a), 3",
        "Categorical([a, 1 - a]), 1", "CategoricalLogit([a, b, 0]), 1", "Multinomial(5, [a, 1 - a]), [2, 3]",
        "Dirichlet([a, b, 2]), [a / 2, 0.5, (1 - a) / 2]", "MvNormal([a, b], [[b, a], [a, 2]]), [b, 0.2]",
        "Censored(Normal(a, b), 0, 2), 2"}) {
    expect_slope_agrees(fmt::format("a ~ Uniform(0, 1); b ~ Uniform(0, 5)\nobserve(\"y\", {})", observation),
                        {{"a", 0.7}, {"b", 1.3}});
  }
}

TEST(Gradient, GrowsItsTapeForALongLoop) {
  expect_slope_agrees("a ~ Normal(0, 1)\nx = a\nwhile x < 500 do\n  x += 1 + 0.01 * a * sin(x)\nfactor(x)",
                      {{"a", 0.4}});
}

TEST(Gradient, SeesAnArrayAsItWasBeforeALaterWrite) {
  expect_slope_agrees(R"(a ~ Normal(0, 1)
v: real[40]
for i in range(40) do v[i] = sin(a * i)
for i in range(40) do factor(v[i] * v[39 - i])
for i in range(40) do v[i] = v[i] * a
for i in range(40) do factor(v[i] * cumsum(v)[i]))",
                      {{"a", 0.4}});
}

TEST(Gradient, LeavesOutDiscreteDrawsAndIsNanWhereTheDensityIsZero) {
  const Model model = Model::from_string("k ~ Poisson(2)\nx ~ Exponential(k + 1)");
  EXPECT_EQ(gradient_of(model, {{"k", 3}, {"x", 1}}), (Trace{{"x", -4}}));
  EXPECT_TRUE(std::isnan(gradient_of(model, {{"k", 3}, {"x", -1}}).at("x")));
}

}  // namespace
}  // namespace mote
