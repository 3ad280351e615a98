// A program that starts MPI itself and calls the library on every rank. It needs at least three.
#include <gmock/gmock.h>
#include <mpi.h>

#include <cmath>
#include <mote/mote.hpp>

#include "inference/cluster/islands.hpp"

namespace mote::inference {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const Model& model() {
  static const Model parsed = Model::from_string("data y: real\nmu ~ Normal(0, 1)\ny ~ Normal(mu, 1)\n");
  return parsed;
}

TEST(Library, GivesEveryRankTheResultOfOneProcess) {
  const Result shared = run(model(), {{"y", 0.7}}, {.particles = 300'001, .mpi = true});
  const Result alone = run(model(), {{"y", 0.7}}, {.particles = 300'001, .seed = shared.seed});
  EXPECT_EQ(shared.log_evidence, alone.log_evidence);
  EXPECT_EQ(shared.pareto_k, alone.pareto_k);
  EXPECT_EQ(shared.summary("mu").mean, alone.summary("mu").mean);
  EXPECT_EQ(shared.summary("mu").q95, alone.summary("mu").q95);
  EXPECT_EQ(shared.summary("mu").draws, mpi_rank() == 0 ? alone.summary("mu").draws : std::vector<double>());
}

// Each run would take hours.
TEST(Library, ThrowsOneRanksErrorOnAllAndCanRunAgain) {
  for (const int failing : {0, 1, 2}) {
    RunOptions options{.particles = 100'000'000'000'000, .mpi = true};
    options.progress = [&](const Progress& /*news*/) {
      if (mpi_rank() == failing) throw Error("the disk is on fire");
    };
    EXPECT_THAT([&] { run(model(), {{"y", 0.7}}, options); }, ThrowsMessage<Error>(HasSubstr("the disk is on fire")));
  }
}

TEST(Library, RefusesRanksWithOtherData) {
  EXPECT_THAT([] { run(model(), {{"y", mpi_rank() == 2 ? 1.0 : 0.7}}, {.mpi = true}); },
              ThrowsMessage<Error>(HasSubstr("rank 2 was given other data than rank 0")));
}

// Combines what `island` says that each rank has found.
Result combined(const std::function<Result(int)>& island, int& size) {
  Result result;
  Ranks::together([&](const Ranks& ranks) {
    size = ranks.size();
    result = run_islands(ranks, {.seed = 1}, {}, [&](const RunOptions& /*own*/) { return island(ranks.rank()); });
  });
  return result;
}

Summary value(std::string name, double mean, double log_evidence = 0) {
  return {.name = std::move(name),
          .mean = mean,
          .sd = 2,
          .mcse = 0.5,
          .draws = std::vector(4000, mean),
          .log_evidence = log_evidence};
}

// Rank 1 has as much evidence as all the others at the end, and as little as each of them at the first step.
TEST(Islands, AreWeighedByTheEvidenceUpToEachValue) {
  int size = 0;
  const Result result = combined(
      [&](int rank) {
        const double evidence = rank == 1 ? std::log(size - 1) : 0;
        const double mean = rank == 1 ? 1 : 0;
        Result own{.method = Method::filter,
                   .particles = 100,
                   .log_evidence = evidence - 5000,
                   .log_evidence_se = 0.9,
                   .ess = 100,
                   .variables = {value("first", mean), value("last", 3)},
                   .filtered = {value("early", mean, -1), value("late", mean, evidence)}};
        if (rank == 1) own.variables.insert(own.variables.begin() + 1, value("rare", 7));
        return own;
      },
      size);
  const double squared_shares = 0.25 + 0.25 / (size - 1);
  EXPECT_TRUE(result.reliable);
  EXPECT_EQ(result.particles, 100 * size);
  EXPECT_NEAR(result.log_evidence, std::log(2.0 * (size - 1) / size) - 5000, 1e-9);
  EXPECT_NEAR(result.log_evidence_se, 0.9 * std::sqrt(squared_shares), 1e-9);
  EXPECT_NEAR(result.ess, 100 / squared_shares, 1e-6);
  EXPECT_NEAR(result.summary("first").mean, 0.5, 1e-9);
  EXPECT_NEAR(result.summary("first").sd, std::sqrt(4.25), 1e-9);
  EXPECT_NEAR(result.summary("first").mcse, 0.5 * std::sqrt(squared_shares / (1 - squared_shares)), 1e-9);
  EXPECT_NEAR(result.summary("last").mcse, 0.5 * std::sqrt(squared_shares), 1e-9);
  EXPECT_EQ(result.variables.at(1).name, "rare");
  EXPECT_NEAR(result.summary("rare").present, 0.5, 1e-9);
  EXPECT_NEAR(result.filtered.at(0).mean, 1.0 / size, 1e-9);
  EXPECT_NEAR(result.filtered.at(1).mean, 0.5, 1e-9);
  if (mpi_rank() != 0) return;
  const std::vector<double>& draws = result.summary("first").draws;
  ASSERT_EQ(draws.size(), 4000);
  EXPECT_NEAR(std::ranges::count(draws, 1.0), 2000, 1);
  for (std::size_t i = 0; i < draws.size(); ++i) ASSERT_EQ(draws[i] == 1, result.summary("rare").draws[i] == 7);
}

TEST(Islands, ThatDisagreeAreNotTrusted) {
  for (const Method method : {Method::temper, Method::pmmh}) {
    int size = 0;
    const Result result = combined(
        [&](int rank) {
          Result own{.method = method, .particles = 100, .ess = 100, .variables = {value("x", rank == 2 ? 30 : 0)}};
          own.variables[0].mcse = 0.01;
          return own;
        },
        size);
    EXPECT_FALSE(result.reliable);
    EXPECT_THAT(result.warnings.at(0).message, HasSubstr("the ranks disagree about `x`"));
    EXPECT_NEAR(result.summary("x").mcse, 30.0 / size, 1e-9);
    EXPECT_EQ(result.summary("x").rhat > 2, method == Method::pmmh);
  }
}

}  // namespace
}  // namespace mote::inference

int main(int count, char** words) {
  int granted = 0;
  MPI_Init_thread(&count, &words, MPI_THREAD_FUNNELED, &granted);
  testing::InitGoogleMock(&count, words);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
