// The code that warps run to fold the particles of an importance sampler, against the plain formulas.
#include "warp.hpp"
// NOLINTNEXTLINE(bugprone-suspicious-include)
#include "kernels/population/steps.cpp"

namespace mote::kernels {
namespace {

constexpr std::int64_t groups = 3;
constexpr std::int64_t strand_count = groups * warp_size;

struct Folded {
  std::vector<Tally> tallies{groups};
  std::vector<Moments> moments{groups};
  std::vector<Strand> strands{strand_count};
};

// In two batches, and with all the groups merged into the first.
Folded fold_all(std::vector<double> log_weights, const std::vector<double>& values, std::int64_t first_count) {
  Folded folded;
  Work work{.seed = 1,
            .count = first_count,
            .log_weights = log_weights.data(),
            .values = values.data(),
            .fresh = true,
            .lanes = warp_size,
            .groups = groups,
            .columns = 1,
            .tallies = folded.tallies.data(),
            .moments = folded.moments.data(),
            .strands = folded.strands.data()};
  for (int batch = 0; batch < 2; ++batch) {
    for (std::int64_t group = 0; group < groups; ++group) Warp::only().run([&] { perform(Fold{work}, group); });
    work.fresh = false;
    work.first = first_count;
    work.count = std::ssize(values) - first_count;
    work.log_weights = &log_weights[first_count];
    work.values = &values[first_count];
  }
  for (work.span = 1; work.span < groups; ++work.span) perform(MergeSums{work}, 0);
  return folded;
}

TEST(Warps, FoldWeightsAndValues) {
  std::mt19937_64 random(1);
  std::normal_distribution normal;
  for (const std::int64_t rows : {1, 16, 37}) {
    const std::int64_t first_count = rows * strand_count;
    std::vector<double> log_weights(2 * first_count - 45);
    std::vector<double> values(log_weights.size());
    Moments plain{.centre = 100};
    double total = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      log_weights[i] = i % 7 == 3 ? -unbounded : 2 * normal(random) - 900;
      values[i] = i % 5 == 1 ? NAN : 100 + normal(random);
      const double weight = std::exp(log_weights[i] + 900);
      total += weight;
      if (weight == 0 || std::isnan(values[i])) continue;
      plain.w += weight;
      plain.wdd += weight * std::pow(values[i] - 100, 2);
      plain.low = std::min(plain.low, values[i]);
    }
    const Folded folded = fold_all(log_weights, values, first_count);
    const double scale = std::exp(folded.tallies[0].reference + 900);
    const Moments& moments = folded.moments[0];
    EXPECT_EQ(folded.tallies[0].fault, no_particle);
    EXPECT_NEAR(folded.tallies[0].weight * scale / total, 1, 1e-11);
    EXPECT_NEAR(moments.w * scale / plain.w, 1, 1e-11);
    EXPECT_NEAR(centred(moments, 100, moments.low, moments.high).wdd * scale / plain.wdd, 1, 1e-10);
    EXPECT_EQ(moments.low, plain.low);
    for (std::int64_t i = 0; i < strand_count; ++i) {
      const Strand& strand = folded.strands[i];
      if (strand.weight == 0) continue;
      EXPECT_EQ(strand.chosen % strand_count, i);
      EXPECT_GT(log_weights.at(strand.chosen), -unbounded);
    }
  }
}

TEST(Warps, ChooseInProportionToWeight) {
  constexpr std::int64_t rows = 40;
  for (const std::int64_t heavy : {0, 15, 16, 33, 39}) {
    std::vector<double> log_weights(rows * strand_count, 0);
    std::fill_n(&log_weights[heavy * strand_count], strand_count, std::log(rows - 1));
    const Folded folded = fold_all(log_weights, log_weights, 35 * strand_count);
    const auto hits =
        std::ranges::count(folded.strands, heavy, [](const Strand& s) { return s.chosen / strand_count; });
    EXPECT_NEAR(hits, strand_count / 2.0, 4 * std::sqrt(strand_count / 4.0)) << heavy;
  }
}

TEST(Warps, FindTheFirstFault) {
  std::vector<double> log_weights(5000, 0);
  log_weights[4000] = log_weights[1711] = log_weights[1717] = NAN;
  EXPECT_EQ(fold_all(log_weights, log_weights, 20 * strand_count).tallies[0].fault, 1711);
}

}  // namespace
}  // namespace mote::kernels
