#include <atomic>
#include <mote/filter.hpp>
#include <numeric>

#include "runs.hpp"

namespace {
std::atomic<std::int64_t> allocations = 0;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
}

// NOLINTBEGIN(cppcoreguidelines-no-malloc)
[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  ++allocations;
  return std::malloc(std::max<std::size_t>(size, 1));
}
[[gnu::noinline]] void* operator new(std::size_t size) {
  void* memory = operator new(size, std::nothrow);
  return memory != nullptr ? memory : throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept { std::free(memory); }
// NOLINTEND(cppcoreguidelines-no-malloc)

namespace mote::testing {
namespace {

TEST(Online, GivesTheBatchRunsNumbers) {
  std::vector<double> series = simulate(200, 1);
  series[40] = std::nan("");
  const Model model = Model::from_string(linear_model);
  const Result batch = run(model, {{"y", series}}, with(3001));
  Filter filter(model, {}, with(3001));
  ASSERT_EQ(batch.filtered[0].name, "y[40]");
  double gains = 0;
  for (std::size_t t = 0; t < series.size(); ++t) {
    gains += filter.step({{"y", series[t]}}).log_evidence_gain;
    ASSERT_EQ(filter.summary("x").mean, batch.filtered[t + 1].mean) << t;
    ASSERT_EQ(filter.summary(indexed("x", t)).mcse, batch.filtered[t + 1].mcse) << t;
  }
  EXPECT_EQ(filter.last_step().log_evidence, batch.log_evidence);
  EXPECT_NEAR(gains, batch.log_evidence, 1e-9);
  EXPECT_EQ(filter.log_evidence_se(), batch.log_evidence_se);
  const std::vector<double> weights = filter.weights();
  const std::vector<double> values = filter.particles("last");
  EXPECT_NEAR(std::inner_product(weights.begin(), weights.end(), values.begin(), 0.0), batch.summary("last").mean,
              1e-12);
}

TEST(Online, TakesLagsRowsAndRaggedRows) {
  const Model model = Model::from_string(R"(
data y: real[T]
data push: real[T, 2]
data seen: real[T, *]
x ~ Normal(y[0], 1)
for t in range(1, T) do
  for half in range(2) do
    x ~ Normal(0.5 * x + push[t, half], 1)
    factor(-abs(x) / 10)
  y[t] ~ Normal(x + 0.3 * y[t - 1], 1)
  for k in range(len(seen[t])) do
    seen[t, k] ~ Normal(x, 2)
return x
)");
  const std::vector<double> series = simulate(300, 2);
  std::vector<std::vector<double>> pushes;
  std::vector<std::vector<double>> sightings;
  Filter filter(model, {}, with(1000));
  for (std::size_t t = 0; t < series.size(); ++t) {
    pushes.push_back({std::sin(t), 0.1});
    sightings.emplace_back(t % 4, series[t] / 2);
    filter.step({{"y", series[t]}, {"push", pushes[t]}, {"seen", sightings[t]}});
  }
  const Data data{{"y", series}, {"push", pushes}, {"seen", sightings}};
  const Result batch = run(model, data, with(1000));
  EXPECT_EQ(filter.last_step().log_evidence, batch.log_evidence);
  EXPECT_EQ(filter.summary("x").mean, batch.summary("x").mean);
  EXPECT_EQ(Filter(model, data, with(1000)).last_step().log_evidence, batch.log_evidence);
}

TEST(Online, AFailedStepChangesNothing) {
  const Model model = Model::from_string(R"(
data cases: int[T] in [0, inf)
data p: real[T]
alive = 10
for t in range(T) do
  alive ~ Binomial(alive, 0.95)
  cases[t] ~ Binomial(alive, p[t])
)");
  Filter troubled(model, {}, with(2000));
  Filter calm(model, {}, with(2000));
  for (Filter* filter : {&troubled, &calm}) filter->step({{"cases", 1}, {"p", 0.1}});
  EXPECT_THAT([&] { troubled.step({{"cases", 50}, {"p", 0.1}}); }, fails_with("cases[1]"));
  EXPECT_THAT([&] { troubled.step({{"cases", 1}, {"p", 1.5}}); }, fails_with("but is 1.5"));
  EXPECT_THAT([&] { troubled.step({{"cases", 1}, {"p", std::nan("")}}); }, fails_with("`p[1]` is missing"));
  EXPECT_THAT([&] { troubled.step({{"cases", -1}, {"p", 0.1}}); }, fails_with("bounds"));
  EXPECT_THAT([&] { troubled.step({{"cases", 0.5}, {"p", 0.1}}); }, fails_with("be an int"));
  EXPECT_THAT([&] { troubled.step({{"cases", 1}}); }, fails_with("lacks `p`"));
  EXPECT_THAT([&] { troubled.step({{"case", 1}, {"p", 0.1}}); }, fails_with("did you mean `cases`"));
  EXPECT_EQ(troubled.summary("alive").mean, calm.summary("alive").mean);
  EXPECT_EQ(troubled.step({{"cases", 2}, {"p", 0.1}}).log_evidence, calm.step({{"cases", 2}, {"p", 0.1}}).log_evidence);
}

TEST(Online, AStepAllocatesNothing) {
  const std::vector<double> series = simulate(100, 3);
  Filter filter(Model::from_string(linear_model), {}, with(100'000));
  const std::int64_t before = allocations;
  for (const double y : series) filter.step({{"y", y}});
  EXPECT_EQ(allocations, before);
}

TEST(Online, ReadsLinesOfCsvAndOfJson) {
  const Model model = Model::from_string(linear_model);
  Filter table(model, {}, with(500));
  Filter objects(model, {}, with(500));
  EXPECT_FALSE(table.step_from_text("day;Y"));
  EXPECT_THAT([&] { table.step_from_text("1;much", "in:2"); }, fails_with("in:2"));
  for (const char* line : {"1;0,5\r", "2;NA", "3;-1,25"}) table.step_from_text(line);
  for (const char* line : {R"({"y": 0.5})", "", R"({"y": null})", R"({"y": -1.25})"}) objects.step_from_text(line);
  EXPECT_EQ(table.last_step().row, 2);
  EXPECT_EQ(table.last_step().log_evidence, objects.last_step().log_evidence);
  EXPECT_NEAR(table.last_step().log_evidence, Kalman({0.5, std::nan(""), -1.25}).log_evidence,
              4 * table.log_evidence_se());
}

TEST(Online, TakesAbsentDaysAsMissing) {
  const Model model = Model::from_string(std::string("data day: date[T] every 7\n") + linear_model);
  Filter filter(model, {}, with(500));
  std::string table;
  for (const char* line : {"day,y\n", "2024-01-01,0.5\n", "2024-01-22,1\n"}) {
    filter.step_from_text(line);
    table += line;
  }
  EXPECT_THAT([&] { filter.step_from_text("2024-01-23,1"); }, fails_with("is not 7 after"));
  EXPECT_EQ(filter.last_step().row, 3);
  EXPECT_EQ(filter.last_step().log_evidence, run(model, Data().add_text(table), with(500)).log_evidence);
}

TEST(Online, RefusesAModelThatNeedsTheFuture) {
  const auto opening = [](const std::string& text) {
    return [text] { const Filter filter(Model::from_string("data y: real[T]\n" + text), {}, with(10)); };
  };
  const std::string loop = "for t in range(T) do\n  x ~ Normal(0, 1)\n";
  EXPECT_THAT(opening(loop + "  y[t] ~ Normal(x + t / T, 1)\n"), fails_with("does not know the length"));
  EXPECT_THAT(opening(loop + "  y[t] ~ Normal(x + y[t + 1], 1)\n"), fails_with("one row at a time"));
  EXPECT_THAT(opening(loop + "  y[t] ~ Normal(x + y[0], 1)\n"), fails_with("one row at a time"));
  EXPECT_THAT(opening("centre = mean(y)\n" + loop + "  y[t] ~ Normal(x + centre, 1)\n"),
              fails_with("one row at a time"));
  EXPECT_THAT(opening("y ~ Normal(0, 1)\n"), fails_with("needs a loop"));
}

}  // namespace
}  // namespace mote::testing
