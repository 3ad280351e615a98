#include <random>

#include "jobs.hpp"

namespace mote::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// The addresses outgrow their table more than once.
constexpr auto growing_model = R"(n = 0
while sample("go[{n}]", Bernoulli(0.8)) == 1 do n += 1
x ~ Normal(n, 1)
observe("y", Normal(x, 0.1), 4)
)";
constexpr auto growing_series = R"(data y: real[T]
x = 0.0
for t in range(T) do
  n = 0
  while sample("go[{t},{n}]", Bernoulli(0.6)) == 1 do
    n += 1
    record n
  x ~ Normal(0.5 * x + 0.1 * n, 1)
  y[t] ~ Normal(x, 1)
return last = x
)";
constexpr auto array_model = R"(data y: real[T]
x: real[T]
x[0] ~ Normal(0, 1)
for t in range(1, len(y)) do
  x[t] ~ Normal(x[t - 1] + 0.1 * y[0], 0.5)
  y[t] ~ Normal(x[t], 0.7)
return x
)";
constexpr auto quiet_model = R"(data y: real[T]
x = 0.0
up = true
for t in range(T) do
  for part in range(2) do
    up = sample("up[{t},{part}]", Bernoulli(if up then 0.8 else 0.3)) == 1
    x ~ Normal(0.9 * x + (if up then 0.1 else -0.1), 0.5)
    factor(-0.01 * x * x)
  y[t] ~ Normal(x, 0.7)
return last = x
)";
constexpr auto sharp_model = "data y: real[T]\nmu: real[T] ~ Normal(0, 1)\ny ~ Normal(mu, 0.05)\n";
constexpr auto funnel = R"(parameters { real v; vector[4] x; }
model { target += -v * v / 18 - 2 * v - dot_self(x) * exp(-v) / 2; }
)";

RunOptions changed(RunOptions options, const std::function<void(RunOptions&)>& change) {
  change(options);
  return options;
}

class Resuming : public Checkpoints {
 protected:
  // Each attempt has its own number of threads, and none is told the seed but the first.
  void expect_same_after_stops(const Job& job) {
    std::int64_t reports = 0;
    Job unbroken = job;
    unbroken.options.threads = 1;
    unbroken.options.checkpoint_every.reset();
    unbroken.options.progress = [&](const Progress&) { ++reports; };
    const std::string expected = essence(unbroken.run());

    std::mt19937 random(1);
    Job attempt = requeued(job);
    std::optional<Result> result;
    int stops = -1;
    for (; !result; attempt.options.seed.reset()) {
      ASSERT_LT(++stops, 4 * wanted_stops) << "the attempts do not add up";
      attempt.options.threads = 1 + stops % 3;
      result = run_for(attempt, 2 + static_cast<std::int64_t>(random() % (2 * reports / wanted_stops + 1)));
    }
    EXPECT_GE(stops, 2);
    EXPECT_EQ(essence(*result), expected);
    EXPECT_THAT(notes, Not(HasSubstr("again")));

    attempt.options.checkpoint.clear();
    attempt.options.checkpoint_every.reset();
    attempt.options.threads = 1;
    EXPECT_EQ(essence(*run_for(attempt)), expected);
    EXPECT_LT(std::ssize(stages), 4 + reports / 5) << "a finished run is done again";
  }

  // Returns the step at which the run with the added rows first reports.
  int expect_same_with_rows(Job job, const std::vector<double>& rows, int earlier) {
    job.data = {{"y", std::vector(rows.begin(), rows.begin() + earlier)}};
    run_for(requeued(job));
    job.data = {{"y", rows}};
    EXPECT_EQ(essence(*run_for(requeued(job))), essence(job.run()));
    return std::stoi(stages[0].substr(stages[0].rfind(' ')));
  }

  static constexpr int wanted_stops = 20;
};

TEST_F(Resuming, ImportanceSampling) {
  const std::int64_t particles = tested_device() == DeviceKind::cuda ? 20'000'000'000 : 3'000'000;
  expect_same_after_stops(
      {mean_model, {{"y", wave(3)}}, changed(with(particles, Method::importance), [](auto& options) {
         options.checkpoint_every = 0;
       })});
}

TEST_F(Resuming, ImportanceSamplingThatOutgrowsItsTables) {
  if (tested_device() == DeviceKind::cuda) GTEST_SKIP() << "a GPU takes so few particles in one launch";
  expect_same_after_stops({growing_model, {}, with(0, Method::importance)});
}

TEST_F(Resuming, Tempering) { expect_same_after_stops({mean_model, {{"y", wave(200)}}, with(0, Method::temper)}); }

TEST_F(Resuming, TemperingThatOutgrowsItsTables) {
  expect_same_after_stops({growing_model, {}, with(1000, Method::temper)});
}

TEST_F(Resuming, TemperingIntoANeck) {
  expect_same_after_stops({funnel, {}, with(1000, Method::temper), {}, "funnel.stan"});
}

TEST_F(Resuming, AStanProgramThatStartsOverToRejectPoints) {
  const std::string model =
      "parameters { real s; real m; } model { s ~ normal(1, 1); m ~ normal(0, 9); 3 ~ normal(m, s / 99); }";
  expect_same_after_stops({model, {}, with(1000, Method::temper), {}, "rejecting.stan"});
}

TEST_F(Resuming, TheChoiceOfAMethod) {
  expect_same_after_stops({sharp_model, {{"y", wave(4)}}, with(0, Method::automatic), {.predict = true}});
}

TEST_F(Resuming, AFilterThatChoosesItsCountAndRewires) {
  expect_same_after_stops({walk_model, {{"y", wave(40)}}, with(0)});
}

TEST_F(Resuming, AFilterWithAForecastInSinglePrecision) {
  expect_same_after_stops({array_model,
                           {{"y", wave(60)}},
                           changed(with(100'000),
                                   [](RunOptions& options) {
                                     options.forecast = 20;
                                     options.precision = Precision::f32;
                                   }),
                           {.predict = true}});
}

TEST_F(Resuming, AFilterThatRecordsNothing) { expect_same_after_stops({quiet_model, {{"y", wave(100)}}, with(1001)}); }

TEST_F(Resuming, AFilterThatOutgrowsItsTables) {
  expect_same_after_stops({growing_series, {{"y", wave(12)}}, with(2000)});
}

TEST_F(Resuming, Smc2) { expect_same_after_stops({driven_model, {{"y", wave(16)}}, with(0, Method::smc2)}); }

TEST_F(Resuming, Pmmh) { expect_same_after_stops({driven_model, {{"y", wave(10)}}, with(0, Method::pmmh)}); }

TEST_F(Resuming, PmmhThatThinsItsChains) {
  expect_same_after_stops({driven_model, {{"y", wave(2)}}, with(80'000, Method::pmmh)});
}

TEST_F(Resuming, AFilterGoesOnWithNewRows) {
  EXPECT_EQ(expect_same_with_rows({walk_model, {}, with(0)}, wave(45), 40), 41);
}

TEST_F(Resuming, NewRowsTakeThePlaceOfAForecast) {
  const RunOptions options = changed(with(3000), [](RunOptions& own) { own.forecast = 9; });
  EXPECT_EQ(expect_same_with_rows({walk_model, {}, options, {.predict = true}}, wave(42), 40), 41);
}

TEST_F(Resuming, NewRowsMayBeTheFirstThatAreMissing) {
  std::vector<double> rows = wave(45);
  rows[42] = NAN;
  EXPECT_EQ(expect_same_with_rows({walk_model, {}, with(3000)}, rows, 40), 41);
}

TEST_F(Resuming, NewRowsLengthenAnArrayOfStates) {
  EXPECT_EQ(expect_same_with_rows({array_model, {}, with(3000)}, wave(70), 40), 40);
}

TEST_F(Resuming, NewRowsFollowALoopWithStepsInside) {
  EXPECT_GT(expect_same_with_rows({quiet_model, {}, with(3000)}, wave(41), 40), 100);
}

TEST_F(Resuming, Smc2GoesOnWithNewRows) {
  EXPECT_EQ(expect_same_with_rows({driven_model, {}, with(300, Method::automatic)}, wave(50), 40), 40);
}

TEST_F(Resuming, RowsAreAddedDayByDay) {
  for (int rows = 2; rows < 6; ++rows)
    EXPECT_EQ(expect_same_with_rows({walk_model, {}, with(500)}, wave(rows + 1), rows), rows + 1);
}

TEST_F(Resuming, AModelThatLooksAheadDoesTheOldRowsAgain) {
  for (const std::string shift : {"1 / T", "mean(y)", "y[min(t + 1, len(y) - 1)]", "y[T - 1]"}) {
    const std::string model = fmt::format(R"(data y: real[T]
x = 0.0
for t in range(T) do
  jump ~ Bernoulli(0.0001)
  x ~ Normal(0.9 * x + (if jump == 1 then {} else 0), 0.5)
  y[t] ~ Normal(x, 0.7)
  record x
)",
                                          shift);
    notes.clear();
    EXPECT_EQ(expect_same_with_rows({model, {}, with(20'000)}, wave(12), 10), 1) << shift;
    EXPECT_THAT(notes, HasSubstr("the old rows are done again"));
    std::filesystem::remove(path);
  }
}

// The series is short enough at first for the whole array to be carried.
TEST_F(Resuming, ColumnsThatMoveWithNewRowsAreNotTrusted) {
  EXPECT_EQ(expect_same_with_rows({array_model, {}, with(3000)}, wave(30), 10), 1);
  EXPECT_THAT(notes, HasSubstr("done again from the seed"));
}

TEST_F(Resuming, AnotherFileCarriesTheWorkOn) {
  Job job{walk_model, {{"y", wave(20)}}, with(500)};
  const std::string expected = essence(job.run());
  job = requeued(job);
  EXPECT_FALSE(run_for(job, 10));
  const std::string first = contents();
  job.options.checkpoint = folder / "second.ckpt";
  EXPECT_FALSE(run_for(job, 5));
  EXPECT_EQ(essence(*run_for(job)), expected);
  EXPECT_EQ(stages[0], "500 particles, step 16");
  EXPECT_EQ(contents(), first);
}

}  // namespace
}  // namespace mote::testing
