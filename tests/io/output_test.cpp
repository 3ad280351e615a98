#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <mote/output.hpp>
#include <random>

#include "io/figures.hpp"
#include "io/files.hpp"
#include "io/grids.hpp"
#include "loading.hpp"

namespace mote::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Result sample() {
  Result result{.particles = 1000, .seed = 7, .log_evidence = -31.31134, .log_evidence_se = 0.0021, .ess = 812.4};
  result.pareto_k = -std::numeric_limits<double>::infinity();
  result.variables = {{"mu", 4.39682, 3.3177, 0.0123, -1.1, 4.42, 9.8, 1, 0, {0.1, 1e300}},
                      {"z[\u5317, \"A\"]", 1200, 250, 25, 0, 1, 3, 0.5, 0, {NAN, 3}}};
  result.observed_values = 1;
  result.missing_values = 1;
  result.defaults_used = {"dt"};
  result.ignored_columns = {"id", "note"};
  result.model_hash = "c0ffee";
  result.observed_data = load("data y: real[2, *] = [[NA, 2], [3]]").arrays;
  result.dimensions = {{"z", {"G"}}};
  result.labels = {{"G", {"\u5317, \"A\""}}};
  return result;
}

TEST(JsonOutput, HasTheDocumentedMembers) {
  Result result = sample();
  result.warnings.push_back({.severity = Severity::warning, .message = "few\n\xFF"});
  EXPECT_EQ(to_json(result), R"({
  "method": "importance",
  "device": "cpu",
  "precision": "f64",
  "particles": 1000,
  "seed": 7,
  "log_evidence": -31.31134,
  "log_evidence_se": 0.0021,
  "ess": 812.4,
  "pareto_k": "-inf",
  "reliable": true,
  "warnings": ["warning: few\n�"],
  "variables": {
    "mu": {"mean": 4.39682, "sd": 3.3177, "mcse": 0.0123, "q05": -1.1, "q50": 4.42, "q95": 9.8},
    "z[北, \"A\"]": {"mean": 1200, "sd": 250, "mcse": 25, "q05": 0, "q50": 1, "q95": 3, "present": 0.5}},
  "observed_values": 1,
  "missing_values": 1,
  "defaults_used": ["dt"],
  "ignored_columns": ["id", "note"],
  "seconds": {"compile": 0, "sample": 0}}
)");
  EXPECT_EQ(to_json(Density{NAN}), "{\"log_density\": \"nan\"}\n");
}

TEST(Table, AlignsByDisplayWidthAndDecimalPoint) {
  EXPECT_THAT(to_table(sample()), testing::StartsWith(R"(               mean      sd    mcse  5%  50%  95%  present
mu             4.40    3.32   0.012  -1    4   10      1    █          █
z[北, "A"]  1200     250     25       0    1    3      0.5  █

log evidence     -31.311 ± 0.0021
effective size   812 of 1000 particles
data             1 value observed, 1 missing
defaults used    dt
columns ignored  id, note
method           importance
seed             7
)"));
}

TEST(Table, AbridgesLongArrays) {
  Result result;
  for (int i = 0; i < 100; ++i) {
    for (const char* name : {"x", "y"}) result.variables.push_back({fmt::format("{}[{}]", name, i)});
  }
  const std::string table = to_table(result);
  EXPECT_THAT(table,
              testing::AllOf(HasSubstr("x[9]"), HasSubstr("85 more"), HasSubstr("y[95]"), Not(HasSubstr("x[10]"))));
  EXPECT_LT(table.find("x[99]"), table.find("y[0]"));
}

TEST(Table, ShowsTheDigitsThatTheErrorJustifies) {
  EXPECT_EQ(io::rounded(1101.7724, 0.6), "1101.8");
  EXPECT_EQ(io::rounded(1234567, 3000), "1235000");
  EXPECT_EQ(io::rounded(-0.0004, 0.003), "0.000");
  EXPECT_EQ(io::rounded(1.2345e-9, 2e-11), "1.23e-09");
  EXPECT_EQ(io::rounded(4.0001e15, 6e11), "4.0001e+15");
  EXPECT_EQ(io::rounded(1.0 / 3, 0), "0.3333333");
  EXPECT_EQ(io::rounded(123456789, 1e-17), "123456789");
  EXPECT_EQ(io::rounded(INFINITY, NAN), "inf");
}

TEST(Table, AHistogramShowsTwoModesDespiteAnOutlier) {
  std::vector<double> draws{1e9, NAN};
  draws.insert(draws.end(), 200, -0.5);
  draws.insert(draws.end(), 100, 5.5);
  EXPECT_EQ(io::histogram(draws), "█          ▄");
  EXPECT_EQ(io::histogram({0, 0, 0, 0, 2}), "█ ▂");
  EXPECT_EQ(io::histogram({-1.7e308, 1.7e308}), "█          █");
}

TEST(Result, FindsASummaryOrSuggestsOne) {
  const Result result = sample();
  EXPECT_EQ(result.summary("mu").sd, 3.3177);
  EXPECT_THAT(error_of([&] { std::ignore = result.summary("muu"); }), says("did you mean `mu`"));
  EXPECT_THAT(error_of([&] { std::ignore = result.summary("z"); }), says("by element"));
}

TEST(Draws, CsvKeepsNamesAsTextAndRecordsTheRun) {
  const Folder folder;
  Result result = sample();
  result.variables[0].name = "=1+1";
  write_draws(result, folder / "draws.CSV");
  EXPECT_THAT(io::read_file(folder / "draws.CSV"),
              testing::StartsWith("\"'=1+1\",\"z[北, \"\"A\"\"]\",seed__,model_hash__,version__\n0.1,,7,\"c0ffee\","));
}

TEST(Draws, CsvRoundTripsEveryDigit) {
  const Folder folder;
  std::mt19937_64 random(3);
  Result result{.variables = {{"x"}}};
  std::vector<double>& draws = result.variables[0].draws;
  while (draws.size() < 1000) {
    if (const auto draw = std::bit_cast<double>(random()); !std::isnan(draw)) draws.push_back(draw);
  }
  write_draws(result, folder / "draws.csv");
  EXPECT_EQ(load("data x: real[N]", Data::from_file(folder / "draws.csv")).arrays[0].reals, draws);
}

TEST(Draws, JsonHoldsTheDrawsAndTheData) {
  const Folder folder;
  write_draws(sample(), folder / "draws.json");
  EXPECT_THAT(io::read_file(folder / "draws.json"),
              testing::AllOf(HasSubstr(R"("model_hash": "c0ffee")"), HasSubstr(R"("y": [[null, 2], [3, null]])"),
                             testing::EndsWith(R"("draws": {
    "mu": [0.1, 1e+300],
    "z[北, \"A\"]": ["nan", 3]}}
)")));
}

TEST(Draws, ElementsBecomeGridsWithNamedAxes) {
  Result result = sample();
  for (const char* name : {"m[10,a]", "m[2,b]", "p[0].1"}) result.variables.push_back({name});
  for (int i = 0; i < 100; ++i) result.variables.push_back({fmt::format("diagonal[{0},{0}]", i)});
  const auto grids = io::reported_grids(result);
  ASSERT_EQ(grids.size(), 5);
  EXPECT_THAT(grids[1].axes, ElementsAre(io::Axis{.name = "G", .labels = result.labels["G"]}));
  EXPECT_THAT(grids[2].axes, ElementsAre(io::Axis{.indices = {2, 10}}, io::Axis{.labels = {"a", "b"}}));
  EXPECT_THAT(grids[2].cells, ElementsAre(nullptr, &result.variables[3], &result.variables[2], nullptr));
  EXPECT_EQ(grids[3].name, "p.1");
  EXPECT_EQ(grids[4].cells.size(), 100);
}

TEST(Draws, AFileAppearsWholeOrNotAtAll) {
  const Folder folder;
  const std::filesystem::path path = folder.write("draws.csv", "earlier");
  check_draws_path(path);
  Result uneven = sample();
  uneven.variables[1].draws.pop_back();
  EXPECT_THAT(error_of([&] { write_draws(uneven, path); }), says("1 draw,"));
  EXPECT_EQ(io::read_file(path), "earlier");
  EXPECT_EQ(folder.count(), 1);

  EXPECT_THAT(error_of([&] { check_draws_path(folder / "none/draws.csv"); }), says("none/draws.csv", "No such file"));
  EXPECT_THAT(error_of([&] { check_draws_path(folder / "draws.txt"); }), says(".csv, .json or .nc"));
  std::filesystem::create_directory(folder / "folder.csv");
  EXPECT_THAT(error_of([&] { check_draws_path(folder / "folder.csv"); }), says("not a plain file"));
}

}  // namespace
}  // namespace mote::test
