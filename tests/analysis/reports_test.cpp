// Findings, graphs and answers as people and programs get them.
#include <gmock/gmock.h>

#include <cmath>
#include <mote/check.hpp>
#include <mote/query.hpp>
#include <nlohmann/json.hpp>

#include "analysis/addresses.hpp"
#include "frontend/parser.hpp"
#include "ir/lower.hpp"

namespace mote {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST(Findings, ReadLikeCompilerErrors) {
  const CheckReport report = check(Model::from_string("k ~ Bernoulli(0.5)\nx ~ Normal(0, k)\n"));
  EXPECT_EQ(report.findings.at(0).diagnostic().render(),
            "model.mote:2:15: error: the sd of Normal must be positive and finite, but is 0 [invalid-parameter]\n"
            "    2 | x ~ Normal(0, k)\n"
            "      |               ^\n"
            "  at x, with k = 0");
  const auto finding = nlohmann::json::parse(to_json(report))["findings"][0];
  EXPECT_EQ(finding["witness"], nlohmann::json({{"k", 0}}));
  EXPECT_EQ(finding["address"], "x");
}

TEST(Findings, WithoutDataNameTheDataThatShowsThem) {
  const Model model =
      Model::from_string("data s: real[N, 2] in [0, 1]\nfor i in range(N) do\n  x ~ Normal(0, s[i, 1])\n");
  const Finding finding = check(model).findings.at(0);
  const std::string row = finding.address.substr(2, finding.address.size() - 3);
  EXPECT_EQ(finding.data.at("s[" + row + ",1]"), 0);
  EXPECT_GT(finding.data.at("N"), std::stod(row));
  EXPECT_TRUE(check(model, {{"s", Values(std::vector<std::vector<double>>{{0, 0.5}})}}).findings.empty());
}

TEST(Findings, OfAGuideHaveATraceThatOnlyTheModelCanMake) {
  const Model model = Model::from_string(
      "model\n  t ~ Exponential(1)\n  x ~ Uniform(0, t)\n  condition(t > 3)\n"
      "guide\n  t ~ Exponential(1)\n  x ~ Uniform(0, 4)\n");
  const Trace witness = check(model).findings.at(0).witness;
  EXPECT_TRUE(std::isfinite(density(model, {}, witness).log_density));
  EXPECT_EQ(density(model, {}, witness, {.guide = true}).log_density, -INFINITY);
}

TEST(Findings, AreUnknownWhenNeitherProvedNorShown) {
  // Whether every start comes down to 1 within the limit is beyond any simple invariant.
  const CheckReport report = check(Model::from_string(
      "k ~ DiscreteUniform(1, 1000)\nsteps = 0\nwhile k != 1 do\n  k = if k % 2 == 0 then k // 2 else 3 * k + 1\n"
      "  steps += 1\nx ~ Normal(0, 200 - steps)\n"));
  ASSERT_EQ(report.findings.size(), 1);
  EXPECT_EQ(report.findings[0].verdict, Verdict::unknown);
  EXPECT_THAT(to_text(report), HasSubstr("6:15: warning: could not prove"));
}

TEST(Findings, StopAtALimitAndSaySo) {
  std::string text;
  for (int i = 0; i < 300; ++i)
    text += "s = sample(\"s" + std::to_string(i) + "\", Normal(0, 1)); t = clamp(0, s, 0)\n";
  const CheckReport report = check(Model::from_string(text));
  EXPECT_EQ(report.findings.size(), 250);
  EXPECT_GT(report.skipped, 0);
  EXPECT_THAT(to_text(report), HasSubstr("not looked at"));
}

TEST(Sarif, PointsAtTheFaultAndKeepsTextAsText) {
  const CheckReport report = check(Model::from_string("é = [1, 2]\nx ~ Normal(é[2], 1)\n", "my models/a#b.mote"));
  const auto run = nlohmann::json::parse(to_sarif(report))["runs"][0];
  const auto& result = run["results"][0];
  EXPECT_EQ(run["tool"]["driver"]["rules"][result["ruleIndex"].get<int>()]["id"], "index-out-of-range");
  EXPECT_EQ(result["ruleId"], "index-out-of-range");
  EXPECT_THAT(result["message"]["text"].get<std::string>(), HasSubstr("é\\[2\\]"));
  const auto& place = result["locations"][0]["physicalLocation"];
  EXPECT_EQ(place["artifactLocation"]["uri"], "my%20models/a%23b.mote");
  EXPECT_EQ(place["region"],
            nlohmann::json({{"startLine", 2}, {"startColumn", 14}, {"endLine", 2}, {"endColumn", 15}}));
}

TEST(Graphs, DrawLoopsAsPlates) {
  const Graph made = graph(Model::from_string(
      "data y: real[T]\ns ~ Gamma(1, 1)\nfor t in range(T) do\n  for k in range(2) do\n    x ~ Normal(0, s)\n"
      "  y[t] ~ Normal(s, 1)\n"));
  EXPECT_EQ(
      to_text(made),
      "s ~ Gamma\nfor t in range(T)\n  for k in range(2)\n    x[t,k] ~ Normal <- s\n  y[t] ~ Normal, observed <- s\n");
  EXPECT_THAT(to_dot(made), HasSubstr("  subgraph cluster_0 { label=\"for t in range(T)\";\n"
                                      "    subgraph cluster_1 { label=\"for k in range(2)\";\n"
                                      "      n1 [label=\"x[t,k]\\nNormal\"];\n"
                                      "    }\n"
                                      "    n2 [label=\"y[t]\\nNormal\", style=filled];\n"
                                      "  }\n  n0 -> n1;\n  n0 -> n2;\n}\n"));
  EXPECT_THAT(to_mermaid(made), HasSubstr("    end\n    n2([\"y[t]<br>Normal\"]):::observed\n  end\n  n0 --> n1\n"));
}

TEST(Graphs, KeepAddressesAsText) {
  const Graph made{.nodes = {{{.address = R"(a"];<b>\N&amp;)", .distribution = "Normal"}}}};
  EXPECT_THAT(to_dot(made), HasSubstr(R"(label="a\"];<b>\\N&amp;amp;\nNormal")"));
  EXPECT_THAT(to_mermaid(made), Not(HasSubstr("<b>")));
  EXPECT_THAT(to_mermaid(made), HasSubstr("a#34;];#60;b#62;"));
}

TEST(Queries, ReachingDefinitionsOfAnArrayIncludeItsElements) {
  const Model model = Model::from_string("a = [1, 2]\na = [3, 4]\nk ~ Bernoulli(0.5)\na[k] = 5\nx ~ Normal(a[0], 1)\n");
  const QueryResult result = query(model, {}, {.endpoint = Endpoint::data_dependencies, .at = "x"});
  EXPECT_EQ(to_text(result), "model.mote:2:1: a: a = [3, 4]\nmodel.mote:4:1: a: a[k] = 5\n");
}

TEST(Queries, PathConditionsStayShort) {
  std::string text = "x ~ Normal(0, 1)\n";
  for (int i = 0; i < 100; ++i) text += "if x > 1 then x -= 1 else x *= 2\n";
  const QueryResult result = query(Model::from_string(text + "if x > 0 then y ~ Normal(0, 1)\n"), {},
                                   {.endpoint = Endpoint::path_condition, .at = "y"});
  const auto& term = std::get<std::string>(result);
  EXPECT_LT(term.size(), 20'000);
  EXPECT_EQ(std::ranges::count(term, '('), std::ranges::count(term, ')'));
}

std::set<std::string> repeatable(const std::string& text) {
  const ir::Program program = ir::lower(frontend::parse_file(std::make_shared<Source>("model.mote", text)), {});
  return analysis::repeatable_families(program, *program.model, analysis::Intervals(program), false);
}

TEST(Addresses, OnlyThoseThatMayRepeatAreTestedInARun) {
  EXPECT_THAT(repeatable(R"(u ~ Normal(0, 1)
n = 0
while sample("go[{n}]", Bernoulli(0.5)) == 1 do
  n += 2
for i in range(4) do
  a = sample("a[{2 * i}]", Normal(0, 1))
  a = sample("a[{2 * i + 1}]", Normal(0, 1))
  if a > 0 then b ~ Normal(0, 1) else b ~ Normal(1, 1)
  if a > 0 then c = sample("c[{i}]", Normal(0, 1)) else c = sample("c[{i + 1}]", Normal(0, 1))
  for j in range(3) do
    d = sample("d[{3 * i + j}]", Normal(0, 1))
    e = sample("e[{2 * i + j}]", Normal(0, 1))
  f = sample("f", Normal(0, 1))
a = sample("a[8]", Normal(0, 1))
)"),
              ElementsAre("c[{}]", "e[{}]", "f"));
}

}  // namespace
}  // namespace mote
