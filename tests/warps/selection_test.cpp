// The code that warps run to weigh, resample and sum, against the plain formulas.
#include <span>

#include "warp.hpp"
// NOLINTBEGIN(bugprone-suspicious-include)
#include "kernels/population/paths.cpp"
#include "kernels/population/selection.cpp"
// NOLINTEND(bugprone-suspicious-include)

namespace mote::kernels {
namespace {

template <class Task>
void run_in_warps(const Task& task, std::int64_t count, std::mt19937_64& random) {
  std::vector<std::int64_t> items(count);
  std::iota(items.begin(), items.end(), 0);
  std::ranges::shuffle(items, random);
  for (const std::int64_t item : items) Warp::only().run([&] { perform(task, item); });
}

constexpr std::int64_t clans = 40;

struct Selected {
  std::vector<Island> islands;
  std::vector<std::int32_t> ancestors;
  Lineage before;
  Lineage after;
};

Selected select(const std::vector<double>& log_weights, std::int64_t islands, double threshold,
                std::mt19937_64& random) {
  const std::int64_t size = std::ssize(log_weights) / islands;
  WeightTree tree = shape_tree(size, gpu_run_length);
  std::vector<std::vector<WeightNode>> nodes;
  for (int level = 0; level < tree.levels; ++level)
    tree.nodes[level] = nodes.emplace_back(tree.width[level] * islands).data();
  Selected selected{std::vector<Island>(islands), std::vector<std::int32_t>(log_weights.size())};
  for (std::int64_t clan = 0; clan <= clans; ++clan)
    selected.before.older[clan] = selected.before.younger[clan] = founding_bound(clan, clans, size);
  selected.before.variance = 0.5;
  selected.before.settled_variance = 0.25;
  const std::vector<Island> fresh(islands);
  const std::vector<std::uint64_t> seeds(islands, random());
  std::array<std::int64_t, shared_words> shared{1, 1, 1};
  std::int64_t halted = 0;
  const Selection selection{.tree = tree,
                            .islands = islands,
                            .ticket = 1,
                            .threshold = threshold,
                            .clans = clans,
                            .halted = &halted,
                            .seeds = seeds.data(),
                            .log_weights = log_weights.data(),
                            .islands_before = fresh.data(),
                            .lineage_before = &selected.before,
                            .shared = shared.data(),
                            .islands_after = selected.islands.data(),
                            .lineage_after = &selected.after,
                            .ancestors = selected.ancestors.data()};
  run_in_warps(Weigh{selection}, islands * tree.width[0], random);
  run_in_warps(Resample{selection}, islands * tree.width[0], random);
  for (const auto& level : nodes) EXPECT_EQ(std::ranges::count(level, 0, &WeightNode::arrivals), std::ssize(level));
  return selected;
}

std::vector<double> random_log_weights(std::size_t count, double spread, std::mt19937_64& random) {
  std::vector<double> log_weights(count);
  for (std::size_t i = 0; i < count; ++i) {
    const bool dead = i % 64 != 0 && (random() % 3 == 0 || i / 1500 % 3 == 1);
    log_weights[i] = dead ? -unbounded : -5000 + spread * std::normal_distribution()(random);
  }
  return log_weights;
}

void expect_island(std::span<const double> log_weights, const Selected& selected, std::int64_t number) {
  const std::int64_t size = std::ssize(log_weights) / std::ssize(selected.islands);
  log_weights = log_weights.subspan(number * size, size);
  const double top = std::ranges::max(log_weights);
  double total = 0;
  double squares = 0;
  for (const double log_weight : log_weights) {
    total += std::exp(log_weight - top);
    squares += std::exp(2 * (log_weight - top));
  }
  const Island& island = selected.islands[number];
  EXPECT_NEAR(island.log_evidence, top + std::log(total / static_cast<double>(size)), 1e-9);
  EXPECT_NEAR(island.ess / (total * total / squares), 1, 1e-9);
  std::vector<int> counts(size);
  for (const std::int32_t parent : std::span(selected.ancestors).subspan(number * size, size))
    ++counts.at(parent - number * size);
  for (std::int64_t i = 0; i < size; ++i) {
    const double expected = std::exp(log_weights[i] - top) / total * static_cast<double>(size);
    ASSERT_LT(std::abs(counts[i] - expected), expected == 0 ? 0.5 : 1 + 1e-6) << i << " of " << size;
  }
}

void expect_inheritance(const Selected& selected) {
  const auto size = static_cast<double>(selected.ancestors.size());
  const auto moved = [&](std::int64_t clan) {
    return std::ranges::lower_bound(selected.ancestors, selected.before.older[clan]) - selected.ancestors.begin();
  };
  double drift = 0;
  double room = size * size;
  for (std::int64_t clan = 0; clan < clans; ++clan) {
    const double founded = selected.before.older[clan + 1] - selected.before.older[clan];
    drift += std::pow(static_cast<double>(moved(clan + 1) - moved(clan)) - founded, 2);
    room -= founded * founded;
  }
  const double variance = -std::log1p(-std::min(drift / room, 0.99));
  EXPECT_NEAR(selected.after.variance, 0.25 + variance, 1e-12);
  for (std::int64_t clan = 0; clan <= clans; ++clan) {
    EXPECT_EQ(selected.after.older[clan], moved(clan));
    EXPECT_EQ(selected.after.younger[clan],
              variance < refounding_variance ? moved(clan) : selected.before.younger[clan]);
  }
}

TEST(Warps, WeighResampleAndInherit) {
  std::mt19937_64 random(1);
  for (const std::size_t count : {47, 511, 513, 1089, 17'000}) {
    for (const double spread : {0.1, 3.0, 400.0}) {
      const std::vector<double> log_weights = random_log_weights(count, spread, random);
      const Selected selected = select(log_weights, 1, 2, random);
      EXPECT_TRUE(std::ranges::is_sorted(selected.ancestors));
      expect_island(log_weights, selected, 0);
      expect_inheritance(selected);
    }
  }
}

TEST(Warps, KeepIslandsApart) {
  std::mt19937_64 random(2);
  for (const std::size_t size : {64, 1088}) {
    const std::vector<double> log_weights = random_log_weights(3 * size, 2, random);
    const Selected selected = select(log_weights, 3, 2, random);
    for (int island = 0; island < 3; ++island) expect_island(log_weights, selected, island);
  }
}

TEST(Warps, PassTheLineageOnWithoutResampling) {
  std::mt19937_64 random(3);
  const Selected selected = select(random_log_weights(700, 1, random), 1, 0, random);
  EXPECT_FALSE(selected.islands[0].resampled);
  EXPECT_EQ(selected.after.older, selected.before.older);
  EXPECT_EQ(selected.after.younger, selected.before.younger);
  EXPECT_EQ(selected.after.variance, 0.5);
  EXPECT_EQ(selected.after.settled_variance, 0.25);
}

TEST(Warps, NoticeAFault) {
  std::mt19937_64 random(4);
  std::vector<double> log_weights = random_log_weights(1500, 1, random);
  log_weights[1234] = NAN;
  EXPECT_TRUE(select(log_weights, 1, 2, random).islands[0].faulty);
}

TEST(Warps, JoinTheStrandsOfASum) {
  std::mt19937_64 random(5);
  std::vector<double> values(1000);
  std::iota(values.begin(), values.end(), 0);
  const std::array<std::int32_t, 3> bounds{0, 20, 1000};
  constexpr std::int64_t strands = 45;
  std::vector<Moments> sums(2 + 2 * strands);
  const Sum sum{.strands = strands, .bounds = bounds.data(), .values = values.data(), .groups = 2, .sums = sums.data()};
  for (std::int64_t item = 0; item < 2 * strands; ++item) perform(sum, item);
  run_in_warps(Join{sum}, 2, random);
  for (int group = 0; group < 2; ++group) {
    const double count = bounds[group + 1] - bounds[group];
    const Moments about_mean = centred(sums[group], bounds[group] + (count - 1) / 2, 0, 1000);
    EXPECT_EQ(about_mean.w, count);
    EXPECT_NEAR(about_mean.wd, 0, 1e-7);
    EXPECT_NEAR(about_mean.wdd / count, (count * count - 1) / 12, 1e-7);
  }
}

}  // namespace
}  // namespace mote::kernels
