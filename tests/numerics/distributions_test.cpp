// Every record of the table, against the reference values and against itself. The laws of one shape run in
// neighbouring lanes, so every regime is also tested beside the others.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "ir/math.hpp"
#include "laws.hpp"
#include "statistics.hpp"

namespace mote::ir::testing {

void PrintTo(const Group& group, std::ostream* stream) {  // NOLINT(misc-use-internal-linkage)
  *stream << group.cases[0].text.shape << (group.precision == Precision::f32 ? "_f32" : "_f64");
}

namespace {

constexpr std::size_t draws_per_case = 40000;
constexpr std::size_t pilot_draws = 100;

enum Score : std::uint8_t { density, cdf, ccdf, atom, supported, explained, valid, low, high };

Outputs scores_of(Builder& builder, const Law& law, const Outcome& x) {
  const Var<Bool> all(builder, true);
  const Require note = [&](const Requirement& requirement) { all.set(*all && requirement.holds); };
  requirements(law, note);
  draw_limits(law, note);
  const Real none = builder.real(not_a_number);
  return {log_density(law, x),
          has_cdf(law) ? log_cdf(law, x) : none,
          has_cdf(law) ? log_ccdf(law, x) : none,
          has_cdf(law) ? log_atom(law, x) : none,
          in_support(law, x),
          explicable(law, x),
          *all,
          bounds_of(law).low,
          bounds_of(law).high};
}

Recipe drawing(const Text& text) {
  return [&text](Builder& builder, const Reader& read) {
    const Law law = emit_law(builder, text, read);
    Random random(20, particle(builder), 0);
    const Outcome x = draw(law, random);
    const auto* vector = std::get_if<Vector>(&x);
    if (vector == nullptr) return Outputs{in_support(law, x), Point(x).value()};
    Outputs outputs{in_support(law, x)};
    for (std::int64_t i = 0; i < vector->size.constant(); ++i) outputs.push_back((*vector)[i]);
    return outputs;
  };
}

// A log that is nearly 0 must keep its digits too, since it is minus the other tail.
void expect_close(double value, double exact, double tolerance, double floor, const char* what) {
  if (std::isfinite(exact)) {
    EXPECT_NEAR(value, exact, tolerance * std::max(std::abs(exact), floor)) << what;
  } else if (!std::isnan(exact)) {
    EXPECT_EQ(value, exact) << what;
  }
}

void expect_references(const Table& scores, std::size_t row, const Reference& reference, bool single) {
  SCOPED_TRACE("at " + ::testing::PrintToString(reference.x));
  expect_close(scores(row, density), reference.log_density, single ? 1e-5 : 1e-12, 1, "log_density");
  const double tiny = single ? 1e-30 : 1e-300;
  expect_close(scores(row, cdf), reference.log_cdf, single ? 1e-4 : 1e-9, tiny, "log_cdf");
  expect_close(scores(row, ccdf), reference.log_ccdf, single ? 1e-4 : 1e-9, tiny, "log_ccdf");
  EXPECT_TRUE(scores(row, valid));
  EXPECT_TRUE(reference.log_density > -infinity ? scores(row, explained) : !scores(row, supported));
}

class Distributions : public ::testing::TestWithParam<Group> {
 protected:
  [[nodiscard]] static bool single() { return GetParam().precision == Precision::f32; }

  Table score(const Case& item, const std::vector<double>& outcomes, std::size_t width = 1) {
    std::vector<double> rows;
    for (auto x = outcomes.begin(); x != outcomes.end(); x += static_cast<std::ptrdiff_t>(width)) {
      rows.insert(rows.end(), item.text.numbers.begin(), item.text.numbers.end());
      rows.insert(rows.end(), x, x + static_cast<std::ptrdiff_t>(width));
    }
    return scoring_.run(rows);
  }

  // The first draws cut the line into cells for the rest. The largest is left out, since rounding may pile draws there.
  static std::vector<double> cuts_of(const std::vector<double>& draws) {
    std::set<double> cuts(draws.begin(), draws.begin() + pilot_draws);
    cuts.erase(*cuts.rbegin());
    return {cuts.begin(), cuts.end()};
  }

  void expect_fit(const Case& item, const std::vector<double>& draws) {
    std::vector<double> cuts = cuts_of(draws);
    cuts.push_back(infinity);
    const Table scores = score(item, cuts);
    std::vector<double> probabilities(cuts.size());
    for (std::size_t i = 0; i < cuts.size(); ++i) probabilities[i] = std::exp(scores(i, cdf));
    std::adjacent_difference(probabilities.begin(), probabilities.end(), probabilities.begin());
    std::vector<double> counts(cuts.size());
    for (const double x : std::span(draws).subspan(pilot_draws)) {
      ++counts[std::ranges::lower_bound(cuts, x) - cuts.begin()];
    }
    EXPECT_LT(misfit(counts, probabilities), most_misfit);
    EXPECT_GE(std::ranges::min(draws), scores(0, low));
    EXPECT_LE(std::ranges::max(draws), scores(0, high));
  }

  // What the density gives the stretch from `from` to `to`, ends excluded: a sum over its whole numbers, and the
  // midpoint rule in a variable that crowds the nodes at both ends.
  double mass_between(const Case& item, double from, double to) {
    constexpr int nodes = 64;
    std::vector<double> points;
    std::vector<double> weights;
    for (int i = 0; i < nodes; ++i) {
      const double t = (i + 0.5) * 6 / nodes - 3;
      const double share = 1 / (1 + std::exp(-3 * std::sinh(t)));
      points.push_back(std::lerp(from, to, share));
      weights.push_back((to - from) * share * (1 - share) * 3 * std::cosh(t) * 6 / nodes);
    }
    for (double k = std::floor(from) + 1; k < to && to - from < 1000; ++k) points.push_back(k);
    const Table scores = score(item, points);
    double mass = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const bool smooth = i < nodes && scores(i, atom) == -infinity;
      mass += smooth ? weights[i] * std::exp(scores(i, density)) : (i < nodes ? 0 : std::exp(scores(i, atom)));
    }
    return mass;
  }

  // The density between the outermost cuts and the two tails beyond them make 1.
  void expect_unit_mass(const Case& item, const std::vector<double>& draws) {
    std::vector<double> cuts = cuts_of(draws);
    // The rule needs a cut wherever a density jumps, and cannot span many orders of magnitude or very many counts.
    if (cuts.empty() || cuts.back() - cuts.front() > 1000 || (cuts.front() > 0 && cuts.front() < 1e-8)) return;
    std::ranges::copy_if(item.text.numbers, std::back_inserter(cuts),
                         [first = cuts.front(), last = cuts.back()](double x) { return x > first && x < last; });
    std::ranges::sort(cuts);
    cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
    const Table scores = score(item, cuts);
    double mass = std::exp(scores(0, cdf)) + std::exp(scores(cuts.size() - 1, ccdf));
    for (std::size_t i = 1; i < cuts.size(); ++i) {
      mass += mass_between(item, cuts[i - 1], cuts[i]) + std::exp(scores(i, atom));
    }
    EXPECT_NEAR(mass, 1, 1e-8);
  }

 private:
  Program scoring_{[](Builder& builder, const Reader& read) {
                     const Law law = emit_law(builder, GetParam().cases[0].text, read);
                     return scores_of(builder, law, emit_outcome(builder, law, read));
                   },
                   {GetParam().precision}};
};
INSTANTIATE_TEST_SUITE_P(All, Distributions, ::testing::ValuesIn(reference_groups()),
                         ::testing::PrintToStringParamName());

TEST_P(Distributions, MatchTheirReferencesAndTheirDraws) {
  const std::vector<Case>& cases = GetParam().cases;
  std::vector<double> arguments;
  for (const Case& item : cases) arguments.insert(arguments.end(), item.text.numbers.begin(), item.text.numbers.end());
  const Table draws =
      Program(drawing(cases[0].text), {GetParam().precision}).run(arguments, draws_per_case * cases.size());
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Case& item = cases[i];
    SCOPED_TRACE(item.text.written);
    const std::size_t width = item.references[0].x.size();
    std::vector<double> outcomes;
    for (const Reference& reference : item.references)
      outcomes.insert(outcomes.end(), reference.x.begin(), reference.x.end());
    outcomes.insert(outcomes.end(), width, not_a_number);
    outcomes.insert(outcomes.end(), width, infinity);
    outcomes.insert(outcomes.end(), width, -infinity);
    const Table scores = score(item, outcomes, width);
    const std::size_t count = item.references.size();
    for (std::size_t k = 0; k < count; ++k) expect_references(scores, k, item.references[k], single());
    EXPECT_TRUE(std::isnan(scores(count, density)) && std::isnan(scores(count, cdf)));
    EXPECT_EQ(scores(count + 1, density), -infinity);
    EXPECT_EQ(scores(count + 2, density), -infinity);

    std::vector<double> own;
    for (std::size_t row = i; row < draws.rows(); row += cases.size()) {
      ASSERT_TRUE(draws(row, 0)) << draws(row, 1) << " is outside the support";
      own.push_back(draws(row, 1));
    }
    if (std::isnan(item.references[0].log_cdf)) continue;
    expect_fit(item, own);
    if (!single()) expect_unit_mass(item, own);
  }
}

TEST(Table, HasReferencesForEveryRecord) {
  const std::vector<Group> groups = reference_groups();
  for (const Distribution* family : distributions()) {
    if (family->improper) continue;
    EXPECT_TRUE(std::ranges::any_of(groups, [&](const Group& group) {
      return group.cases[0].text.written.starts_with(std::string(family->name) + "(");
    })) << family->name;
  }
}

// This is how the lowering emits a law, and constant arguments rule regimes out while the code is made.
TEST(Table, BranchingCodeOnConstantsMatchesTheReferences) {
  for (const Group& group : reference_groups()) {
    if (group.precision == Precision::f32) continue;
    const Case& item = group.cases.back();
    SCOPED_TRACE(item.text.written);
    const auto recipe = [&](Builder& builder, const Reader& read) {
      auto next = item.text.numbers.begin();
      const Law law = emit_law(builder, item.text, [&] { return builder.real(*next++); });
      return scores_of(builder, law, emit_outcome(builder, law, read));
    };
    Program program(recipe, {.control = Control::branching, .width = 1});
    for (const Reference& reference : item.references) expect_references(program.run(reference.x), 0, reference, false);
  }
}

TEST(Table, DrawsDoNotDependOnTheWidth) {
  for (const Group& group : reference_groups()) {
    const Text& text = group.cases[0].text;
    const std::set<std::string> looping{"Betarr", "Binomialir", "NegativeBinomialrr", "VonMisesrr",
                                        "TruncatedGammarrrr"};
    if (group.precision == Precision::f32 || !looping.contains(text.shape)) continue;
    std::vector<double> arguments;
    for (const Case& item : group.cases)
      arguments.insert(arguments.end(), item.text.numbers.begin(), item.text.numbers.end());
    EXPECT_EQ(Program(drawing(text)).run(arguments, 2000).cells,
              Program(drawing(text), {.width = 1}).run(arguments, 2000).cells)
        << text.written;
  }
}

// Each element, and the sum of the first two, follows a scalar law. Its CDF must make them uniform.
TEST(Table, VectorDrawsHaveTheirMarginals) {
  const std::vector<std::vector<std::string>> marginals{
      {"MvNormal([1, 0], [3, 0, 1, 3])", "Normal(1, 3)", "Normal(0, 3.16227766)", "Normal(1, 5)"},
      {"MvStudentT([1, 0], [3, 0, 1, 3], 2.5)", "StudentT(2.5, 1, 3)", "StudentT(2.5, 0, 3.16227766)",
       "StudentT(2.5, 1, 5)"},
      {"Dirichlet([0.5, 3, 4])", "Beta(0.5, 7)", "Beta(3, 4.5)", "Beta(3.5, 4)"},
      {"Multinomial(400, [0.125, 0.25, 0.625])", "Binomial(400, 0.125)", "Binomial(400, 0.25)", "Binomial(400, 0.375)"},
      {"Mixture([0.25, 0.75], [MvNormal([0, 0], [3, 0, 0, 4]), MvNormal([9, 1], [3, 0, 0, 4])])",
       "Mixture([0.25, 0.75], Normal([0, 9], 3))", "Mixture([0.25, 0.75], Normal([0, 1], 4))",
       "Mixture([0.25, 0.75], Normal([0, 10], 5))"},
  };
  for (const auto& texts : marginals) {
    const auto recipe = [&](Builder& builder, const Reader&) {
      const auto law_of = [&](const Text& text) {
        auto next = text.numbers.begin();
        return emit_law(builder, text, [&] { return builder.real(*next++); });
      };
      Random random(5, particle(builder), 0);
      const Vector x = std::get<Vector>(draw(law_of(Text(texts[0])), random));
      Outputs outputs;
      for (const Real part : {x[0], x[1], x[0] + x[1]}) {
        const Law law = law_of(Text(texts[outputs.size() + 1]));
        outputs.push_back(exp(log_cdf(law, part)) - random.uniform() * exp(log_atom(law, part)));
      }
      return outputs;
    };
    const Table uniforms = Program(recipe).run({}, draws_per_case);
    for (std::size_t column = 0; column < uniforms.columns; ++column) {
      std::vector<double> counts(50);
      for (std::size_t row = 0; row < uniforms.rows(); ++row)
        ++counts.at(static_cast<std::size_t>(uniforms(row, column) * 50));
      EXPECT_LT(misfit(counts, std::vector(50, 0.02)), most_misfit) << texts[column + 1];
    }
  }
}

}  // namespace
}  // namespace mote::ir::testing
