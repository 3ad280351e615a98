// Invalid arguments: what is said of them, and that code given them still ends.
#include <fmt/args.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "laws.hpp"

namespace mote::ir::testing {
namespace {

// The message of the first requirement that fails, after the position of its parameter.
std::string complaint(const std::string& written) {
  const Text text(written);
  std::vector<Requirement> all;
  const auto recipe = [&](Builder& builder, const Reader& read) {
    const Law law = emit_law(builder, text, read);
    Outputs outputs{builder.boolean(true)};
    const Require note = [&](const Requirement& requirement) {
      all.push_back(requirement);
      outputs.push_back(requirement.holds);
      outputs.insert(outputs.end(), requirement.values.begin(), requirement.values.end());
    };
    requirements(law, note);
    draw_limits(law, note);
    return outputs;
  };
  const Table values = Program(recipe, {.control = Control::branching, .width = 1}).run(text.numbers);
  std::size_t column = 1;
  for (const Requirement& requirement : all) {
    const bool holds = values(0, column++) != 0;
    fmt::dynamic_format_arg_store<fmt::format_context> arguments;
    for (std::size_t i = 0; i < requirement.values.size(); ++i) arguments.push_back(values(0, column++));
    if (!holds) return fmt::format("{}: {}", requirement.parameter, fmt::vformat(requirement.message, arguments));
  }
  return "";
}

TEST(Requirements, NameTheParameterAndItsValue) {
  const std::vector<std::pair<std::string, std::string>> expected{
      {"Normal(0, 0)", "1: the sd of Normal must be positive and finite, but is 0"},
      {"Binomial(3, 1.07)", "1: the p of Binomial must lie in [0, 1], but is 1.07"},
      {"Binomial(-1, 0.5)", "0: the n of Binomial must be 0 or more, but is -1"},
      {"Geometric(0)", "0: the p of Geometric must lie in (0, 1], but is 0"},
      {"Poisson(inf)", "0: the rate of Poisson must be finite and not negative, but is inf"},
      {"Poisson(2e18)", "the rate of Poisson must be at most 1e+18, but is 2e+18"},
      {"Geometric(1e-19)", "the p of Geometric must be at least 1e-17, but is 1e-19"},
      {"Uniform(2, 2)", "1: the high of Uniform must be above its low, 2, but is 2"},
      {"DiscreteUniform(2, 1)", "1: the high of DiscreteUniform must be at least its low, 2, but is 1"},
      {"Categorical([0.5, 0.500002])", "0: the probs of Categorical must sum to 1, but sum to 1.000001"},
      {"Categorical([1.5, -0.5])", "must be finite and not negative, but element 1 is -0.5"},
      {"CategoricalLogit([-inf, -inf])", "must not all be -inf"},
      {"MvNormal([0, 0], [1, 0, 0, nan])", "1: the covariance of MvNormal must be symmetric and positive definite"},
      {"MvNormal([0], [1, 0, 0, 1])", "must have a row for each of the mean's 1 elements, but has 2"},
      {"MvNormalCholesky([0, 0], [2, 1, 1, 2])", "1: the factor of MvNormalCholesky must be 0 above its diagonal"},
      {"MvNormalCholesky([0, 0], [2, 0, 1, -2])", "must have a positive diagonal"},
      {"Wishart(1, [1, 0, 0, 1])", "0: the df of Wishart must be above 1, one less than the matrix's size, but is 1"},
      {"OrderedLogistic(0, [1, 3, 2])", "1: the cuts of OrderedLogistic must increase, but have 2 after 3"},
      {"Truncated(Normal(0, -1), 0, 1)", "0: the sd of Normal"},
      {"Truncated(Normal(0, 1), 1, 0)", "2: the high of Truncated must be above its low, 1, but is 0"},
      {"Truncated(Exponential(1), -2, 0)", "Truncated needs some of the mass of Exponential between -2 and 0"},
      {"Truncated(Poisson(3), 0.25, 0.75)", "Truncated needs some of the mass of Poisson"},
      {"Censored(Poisson(3), 0, 2.5)", "2: the ends of a censored count must be whole or infinite, but one is 2.5"},
      {"Mixture([0.5, 0.5], Normal([0, 1], [1, -2]))", "1: the sd of Normal must be positive and finite, but is -2"},
      {"Mixture([0.5, 0.5], Normal([0, 1, 2], 1))", "a component for each of its 2 probs, but has 3"},
      {"Mixture([0.5, 0.5], Binomial([3, 2.5], 0.5))", "1: the n of Binomial must be a whole number, but is 2.5"},
      {"Mixture([0.5, 0.5], [Dirichlet([1, 1]), Dirichlet([1, 1, 1])])", "must have one length, but have 2 and 3"},
  };
  for (const auto& [written, message] : expected) EXPECT_THAT(complaint(written), ::testing::HasSubstr(message));
}

TEST(Requirements, LawsThatCannotBeJoinedAreNamed) {
  const Module module("malformed");
  Builder builder(*module.module, "malformed", Control::branching, Precision::f64);
  const auto reason = [&](const std::string& written) {
    return malformation(emit_law(builder, Text(written), [&] { return builder.real(1); }));
  };
  using ::testing::HasSubstr;
  EXPECT_THAT(reason("Truncated(Dirichlet([1, 1]), 0, 1)"), HasSubstr("needs a scalar distribution with a CDF"));
  EXPECT_THAT(reason("Mixture([1, 1], [Normal(0, 1), Dirichlet([1, 1])])"), HasSubstr("only one gives a vector"));
  EXPECT_THAT(reason("Censored(Mixture([1], [Weight(1, 1)]), 0, 1)"), HasSubstr("Weight cannot be a component"));
  EXPECT_THAT(reason("Affine(Poisson(1), 0, 1)"), HasSubstr("needs a continuous scalar distribution"));
  EXPECT_THAT(reason("Mixture([1], [LKJ(2, 1)])"), HasSubstr("LKJ gives a matrix"));
  EXPECT_EQ(reason("Censored(Mixture([1], [Dirac(1)]), 0, 1)"), "");
}

TEST(Requirements, TraitsNeedOnlyTheTypesOfTheArguments) {
  const Law zero{find_distribution("Dirac"), {Int()}};
  const Law positive{find_distribution("LogNormal"), {Real(), Real()}};
  const Law both{find_distribution("Mixture"), {Vector(), std::vector{zero, positive}}};
  EXPECT_EQ(domain_of(zero), Domain::integer);
  EXPECT_EQ(domain_of(both), Domain::real);
  EXPECT_TRUE(has_atoms(both) && has_density(both) && has_cdf(both));
  EXPECT_EQ(malformation(both), "");
}

// Each argument in turn takes each wild value. A lane dies if that is invalid, as a kernel's would.
TEST(Requirements, WildArgumentsAreRefusedOrGiveSoundResults) {
  for (const Group& group : reference_groups()) {
    const Text& text = group.cases[0].text;
    // No covariance has a Cholesky factor that is wild off its diagonal alone.
    const auto has = [&](const char* name) { return text.shape.find(name) != std::string::npos; };
    if (group.precision == Precision::f32 || has("Mv") || has("Wishart")) continue;
    const auto recipe = [&](Builder& builder, const Reader& read) {
      const Law law = emit_law(builder, text, read);
      const Cell live(builder, Machine::i1);
      live.store(builder.boolean(true));
      builder.watch(live);
      const Require note = [&](const Requirement& requirement) { live.store(builder.live() && requirement.holds); };
      requirements(law, note);
      draw_limits(law, note);
      Random random(7, particle(builder), 0);
      const Outcome x = draw(law, random);
      return Outputs{builder.live(), in_support(law, x), log_density(law, x),
                     has_cdf(law) ? log_cdf(law, x) : builder.real(0)};
    };
    const std::vector<double> wild{not_a_number, infinity, -infinity, -1, 0, 1e-300, 1e-9, 1e9, 1e300};
    std::vector<double> rows;
    for (std::size_t i = 0; i < text.numbers.size(); ++i) {
      for (const double value : wild) {
        rows.insert(rows.end(), text.numbers.begin(), text.numbers.end());
        rows[rows.size() - text.numbers.size() + i] = value;
      }
    }
    const Table results = Program(recipe).run(rows);
    for (std::size_t row = 0; row < results.rows(); ++row) {
      // No other double lies within pi of a huge mean, or inside bounds that are moved far or shrunk to nothing.
      const bool crowded = (text.shape == "VonMisesrr" && row + 1 == wild.size()) ||
                           (has("AffineBeta") && (row + 1 == 3 * wild.size() || row == 3 * wild.size() + 5));
      if (results(row, 0) == 0 || crowded) continue;
      EXPECT_TRUE(results(row, 1) && results(row, 2) < infinity && results(row, 3) <= 0)
          << text.written << " with number " << row / wild.size() << " = " << wild[row % wild.size()] << ": "
          << results(row, 2) << ", " << results(row, 3);
    }
  }
}

}  // namespace
}  // namespace mote::ir::testing
