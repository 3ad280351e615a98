#include <numeric>

#include "kernels/swarm.hpp"
#include "runs.hpp"

namespace mote::kernels {
namespace {

// The number of children of each particle, after one selection that is forced to resample.
std::vector<int> offspring(const std::vector<double>& log_weights, std::int64_t islands, std::uint64_t seed) {
  Device device(mote::testing::tested_device());
  Crew crew(device);
  const Swarm::Shape shape{islands, std::ssize(log_weights) / islands};
  Array<WeightNode> nodes;
  const Generation before(device, {}, shape.islands, shape.size);
  Generation after(device, {}, shape.islands, shape.size);
  after.log_weights.write(log_weights);
  const Array<std::int64_t> halted(device, 1);
  const std::vector<std::uint64_t> seeds(islands, seed);
  const Array<std::uint64_t> loaded_seeds(device, std::span(seeds));
  const Weigh weigh{{.tree = plant_tree(device, shape, nodes),
                     .islands = islands,
                     .ticket = 1,
                     .clans = 1,
                     .halted = halted.data(),
                     .seeds = loaded_seeds.data(),
                     .log_weights = after.log_weights.data(),
                     .islands_before = before.islands.data(),
                     .lineage_before = before.lineage_data(),
                     .shared = after.shared.data(),
                     .islands_after = after.islands.data(),
                     .lineage_after = static_cast<Lineage*>(after.lineage.data()),
                     .ancestors = after.ancestors.data()}};
  crew.run(weigh, islands * weigh.tree.width[0]);
  select(crew, weigh);

  const std::vector<std::int32_t> ancestors = after.ancestors.read();
  EXPECT_TRUE(std::ranges::is_sorted(ancestors));
  std::vector<int> counts(log_weights.size());
  for (const std::int32_t parent : ancestors) ++counts.at(parent);
  return counts;
}

// Some weights are zero, and the rest span `spread` in the log, far from 1.
std::vector<double> random_log_weights(std::size_t count, double spread, std::mt19937_64& random) {
  std::vector<double> log_weights(count);
  for (std::size_t i = 0; i < count; ++i) {
    const bool dead = i % 64 != 0 && (random() % 3 == 0 || i / 1500 % 3 == 1);
    log_weights[i] = dead ? -unbounded : -5000 + spread * std::normal_distribution()(random);
  }
  return log_weights;
}

void expect_proportional(std::span<const double> log_weights, std::span<const int> counts) {
  const double top = std::ranges::max(log_weights);
  double total = 0;
  for (const double log_weight : log_weights) total += std::exp(log_weight - top);
  EXPECT_EQ(std::reduce(counts.begin(), counts.end()), std::ssize(counts));
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const double expected = std::exp(log_weights[i] - top) / total * static_cast<double>(counts.size());
    ASSERT_LT(std::abs(counts[i] - expected), expected == 0 ? 0.5 : 1 + 1e-6) << i << " of " << counts.size();
  }
}

TEST(Resampling, CountsAreWithinOneOfTheirExpectationAndZeroWeightsHaveNoChild) {
  std::mt19937_64 random(1);
  for (const std::size_t count : {1, 2, 7, 63, 65, 1023, 1025, 5001, 32'769, 100'003}) {
    for (const double spread : {0.0, 1.0, 5.0, 400.0}) {
      const std::vector<double> log_weights = random_log_weights(count, spread, random);
      expect_proportional(log_weights, offspring(log_weights, 1, random()));
    }
  }
}

TEST(Resampling, OneSurvivorIsEveryonesParent) {
  for (const std::size_t survivor : {0, 1023, 1024, 40'000, 40'002}) {
    std::vector<double> log_weights(40'003, -unbounded);
    log_weights[survivor] = -1e6;
    EXPECT_EQ(offspring(log_weights, 1, survivor)[survivor], 40'003);
  }
}

TEST(Resampling, EqualWeightsKeepEveryParticle) {
  EXPECT_THAT(offspring(std::vector<double>(70'001, 3), 1, 5), ::testing::Each(1));
}

TEST(Resampling, IslandsKeepToThemselves) {
  std::mt19937_64 random(2);
  for (const std::size_t size : {64, 1088, 4096}) {
    const std::vector<double> log_weights = random_log_weights(5 * size, 2, random);
    const std::vector<int> counts = offspring(log_weights, 5, 3);
    for (std::size_t first = 0; first < counts.size(); first += size)
      expect_proportional(std::span(log_weights).subspan(first, size), std::span(counts).subspan(first, size));
  }
}

TEST(Resampling, CountsAreUnbiased) {
  const std::vector<double> log_weights{std::log(0.1), std::log(0.25), std::log(0.65)};
  constexpr int runs = 1000;
  double first = 0;
  for (int seed = 0; seed < runs; ++seed) first += offspring(log_weights, 1, seed)[0];
  EXPECT_NEAR(first / runs, 0.3, 4 * std::sqrt(0.3 * 0.7 / runs));
}

}  // namespace
}  // namespace mote::kernels
