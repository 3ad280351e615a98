#include "jobs.hpp"

namespace mote::testing {
namespace {

using ::testing::HasSubstr;

constexpr auto bounded_walk = R"(data y: real[T]
x = 0.0
for t in range(T) do
  x ~ Normal(0.9 * x, 0.5)
  y[t] ~ Uniform(x - 3, x + 3)
return last = x
)";
constexpr auto bounded_driven = R"(data y: real[T]
s ~ Uniform(0.1, 1)
x = 0.0
for t in range(T) do
  x ~ Normal(0.9 * x, s)
  y[t] ~ Uniform(x - 3, x + 3)
return s
)";

Data with_typo(int rows, int at) {
  std::vector<double> values = wave(rows);
  values[at] = 1e6;
  return {{"y", values}};
}

class Mending : public Checkpoints {
 protected:
  Mending() { job.options.checkpoint_every = 0; }

  void finish(int rows) {
    job.data = {{"y", wave(rows)}};
    ASSERT_TRUE(run_for(job));
  }

  void fail(const Data& data) {
    job.data = data;
    EXPECT_THAT([&] { run_for(job); }, fails_with("weight zero"));
  }

  // Returns the step at which the resumed run first reports.
  int expect_fresh_result(int rows) {
    job.data = {{"y", wave(rows)}};
    const Job fresh{job.model, job.data, with(job.options.particles, job.options.method)};
    EXPECT_EQ(essence(*run_for(job)), essence(fresh.run()));
    return std::stoi(stages.at(0).substr(stages[0].rfind(' ')));
  }

  Job job = requeued({bounded_walk, {}, with(500)});
};

TEST_F(Mending, ATypoInANewRowCostsNoneOfTheFinishedWork) {
  for (const int typo : {10, 20, 29}) {
    for (const int rows : {10, 30}) {
      std::filesystem::remove(path);
      finish(10);
      fail(with_typo(30, typo));
      fail(with_typo(30, typo));
      EXPECT_EQ(expect_fresh_result(rows), 11) << typo << ' ' << rows;
    }
  }
}

TEST_F(Mending, Smc2GetsBackTheStateThatItHadReplaced) {
  job.model = bounded_driven;
  job.options.method = Method::smc2;
  finish(10);
  fail(with_typo(14, 13));
  EXPECT_EQ(expect_fresh_result(14), 10);
}

TEST_F(Mending, ACountThatTheTypoRaisedIsForgotten) {
  job.options.particles = 0;
  job.options.checkpoint_every.reset();
  finish(3);
  fail(with_typo(5, 4));
  expect_fresh_result(5);
}

TEST_F(Mending, TheRunMayBeStoppedBeforeItMeetsTheTypo) {
  for (const bool meets_it : {false, true}) {
    std::filesystem::remove(path);
    finish(10);
    job.data = with_typo(30, 25);
    EXPECT_FALSE(run_for(job, 5));
    if (meets_it) fail(job.data);
    expect_fresh_result(30);
  }
}

TEST_F(Mending, ASecondFileIsMendedToo) {
  finish(10);
  job.options.checkpoint = folder / "second.ckpt";
  fail(with_typo(30, 20));
  EXPECT_EQ(expect_fresh_result(30), 11);
}

TEST_F(Mending, AJobThatNeverFinishedStartsOver) {
  job.data = with_typo(30, 20);
  EXPECT_FALSE(run_for(job, 5));
  fail(job.data);
  EXPECT_EQ(expect_fresh_result(30), 1);
  EXPECT_THAT(notes, HasSubstr("data that no run had finished has changed"));
}

TEST_F(Mending, AnErrorWithAnotherCauseLosesNoWork) {
  Job failing = job;
  failing.data = {{"y", wave(30)}};
  failing.options.progress = [left = 20](const Progress&) mutable {
    if (--left == 0) throw Error("the disk is on fire");
  };
  EXPECT_THROW(std::ignore = failing.run(), Error);
  EXPECT_EQ(expect_fresh_result(30), 20);
}

TEST_F(Mending, RowsOfAFinishedRunStillMayNotChange) {
  finish(10);
  fail(with_typo(30, 20));
  job.data = with_typo(30, 9);
  EXPECT_THAT([&] { run_for(job); }, fails_with("changed at `y[9]`"));
  finish(30);
  job.data = with_typo(30, 29);
  EXPECT_THAT([&] { run_for(job); }, fails_with("changed at `y[29]`"));
}

}  // namespace
}  // namespace mote::testing
