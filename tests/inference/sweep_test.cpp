// Sums, strands and faults, on particles that the test makes itself.
#include "inference/sweep.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "../kernels/devices.hpp"
#include "inference/pareto.hpp"
#include "inference/summaries.hpp"
#include "kernels/backend.hpp"

namespace mote::inference {
namespace {

using ir::infinity;
using ir::not_a_number;
using kernels::Device;

struct Particle {
  double log_weight;
  std::vector<double> values;
};
using Maker = std::function<Particle(std::int64_t)>;

// Evenly spread over (0, 1), and in no order that a strand could follow.
double uniform(std::int64_t number) {
  return std::fmod(0.5 + static_cast<double>(number) * (std::numbers::phi - 1), 1.0);
}

Source source_of(const Maker& make) {
  const auto launch = [make](kernels::Queue& queue, const kernels::Batch& batch) {
    kernels::Backend& backend = queue.device().backend();
    std::vector<std::int64_t> numbers(batch.count);
    std::iota(numbers.begin(), numbers.end(), batch.first);
    if (batch.numbers != nullptr) backend.copy(numbers.data(), batch.numbers, batch.count * sizeof(std::int64_t));
    // The padding holds faults, as it may after a real launch.
    std::vector<double> log_weights(Device::padded(batch.count), not_a_number);
    std::vector<double> values(batch.stride * make(0).values.size(), infinity);
    for (std::int64_t i = 0; i < batch.count; ++i) {
      const Particle particle = make(numbers[i]);
      log_weights[i] = particle.log_weight;
      for (std::size_t column = 0; column < particle.values.size(); ++column) {
        values[column * batch.stride + i] = particle.values[column];
      }
    }
    backend.copy(batch.log_weights, log_weights.data(), log_weights.size() * sizeof(double));
    backend.copy(batch.values, values.data(), values.size() * sizeof(double));
  };
  return {std::ssize(make(0).values), launch};
}

struct Setting {
  const char* name;
  DeviceKind device;
  DeviceKind plan;
};

std::vector<Setting> settings() {
  std::vector<Setting> all{{"host", DeviceKind::cpu, DeviceKind::cpu},
                           {"gpu_plan_on_host", DeviceKind::cpu, DeviceKind::cuda}};
  if (kernels::testing::cuda_wanted()) all.push_back({"cuda", DeviceKind::cuda, DeviceKind::cuda});
  return all;
}

class Sweeps : public testing::TestWithParam<Setting> {
 protected:
  Sweep run(const Maker& make, std::int64_t particles, std::int64_t draws = 4000) {
    const Source source = source_of(make);
    Plan plan = plan_sweep(GetParam().plan, particles, source.columns, draws);
    // Short launches, so that a shard has several.
    plan.layout.rows = (plan.layout.rows + 2) / 3;
    return sweep(source, device, plan, 1);
  }

  Device device{GetParam().device, 3};
};
INSTANTIATE_TEST_SUITE_P(Plans, Sweeps, testing::ValuesIn(settings()),
                         [](const auto& test) { return test.param.name; });

Particle far_from_zero(std::int64_t i) {
  const double u = uniform(i);
  if (i % 7 == 3) return {-infinity, {infinity, not_a_number}};
  return {-1e5 - 5 * u, {1e9 + 0.001 * u, i % 3 == 0 ? u : not_a_number}};
}

TEST_P(Sweeps, MatchSumsInExtendedPrecision) {
  for (const std::int64_t count : {2, 17, 1000, 600'001}) {
    const Sweep done = run(far_from_zero, count);
    const kernels::Tally& tally = done.totals.tally;
    for (const int column : {0, 1}) {
      const double origin = column == 0 ? 1e9 : 0;
      const auto sum = [&](bool all, auto term) {
        long double total = 0;
        for (std::int64_t i = 0; i < count; ++i) {
          const auto [log_weight, values] = far_from_zero(i);
          if (log_weight > -infinity && (all || !std::isnan(values[column]))) {
            total += term(std::exp(log_weight + 1e5), values[column] - origin);
          }
        }
        return static_cast<double>(total);
      };
      const double total = sum(true, [](double w, double) { return w; });
      const double present = sum(false, [](double w, double) { return w; });
      const double mean = sum(false, [](double w, double x) { return w * x; }) / present;
      const double sd =
          std::sqrt(sum(false, [&](double w, double x) { return w * (x - mean) * (x - mean); }) / present);
      const double mcse =
          std::sqrt(sum(false, [&](double w, double x) { return std::pow(w * (x - mean), 2); })) / present;

      const Summary summary = summarise(done.totals.columns[column], tally.weight);
      EXPECT_NEAR(tally.reference + 1e5 + std::log(tally.weight), std::log(total), 1e-10);
      EXPECT_NEAR(summary.present, present / total, 1e-12);
      EXPECT_NEAR(summary.mean, origin + mean, 2e-16 * origin + 1e-12);
      EXPECT_NEAR(summary.sd, sd, 1e-9 * sd + 1e-16);
      EXPECT_NEAR(summary.mcse, mcse, 1e-9 * mcse + 1e-16);
    }
  }
}

TEST_P(Sweeps, KeepConstantsExactAndInfinitiesInfinite) {
  const auto make = [](std::int64_t i) -> Particle {
    const double u = uniform(i);
    return {-3 * u, {0.1, -infinity, i == 77 ? infinity : u, u < 0.5 ? infinity : -infinity, not_a_number}};
  };
  const kernels::Totals totals = run(make, 5000).totals;
  const auto summary = [&](int column) { return summarise(totals.columns[column], totals.tally.weight); };
  EXPECT_EQ(summary(0).mean, 0.1);
  EXPECT_EQ(summary(0).sd, 0);
  EXPECT_EQ(summary(0).mcse, 0);
  EXPECT_EQ(summary(0).present, 1);
  EXPECT_EQ(summary(1).mean, -infinity);
  EXPECT_EQ(summary(1).sd, 0);
  EXPECT_EQ(summary(2).mean, infinity);
  EXPECT_EQ(summary(2).sd, infinity);
  EXPECT_TRUE(std::isnan(summary(3).mean));
  EXPECT_EQ(totals.columns[4].w, 0);
}

TEST_P(Sweeps, IgnoreAFarValueOfNoWeight) {
  const auto make = [](std::int64_t i) -> Particle {
    return i < 30'000 ? Particle{-200, {1e15}} : Particle{0, {i % 2 == 0 ? 0.999 : 1.001}};
  };
  const kernels::Totals totals = run(make, 40'000).totals;
  EXPECT_NEAR(summarise(totals.columns[0], totals.tally.weight).sd, 0.001, 1e-12);
}

TEST_P(Sweeps, FindTheLowestFault) {
  for (const std::int64_t lowest : {0, 15, 33'333, 599'999}) {
    const auto make = [&](std::int64_t i) -> Particle {
      return {i >= lowest && (i - lowest) % 5 == 0 ? not_a_number : 0, {}};
    };
    EXPECT_EQ(run(make, 600'000).totals.tally.fault, lowest);
  }
}

TEST_P(Sweeps, HaveNoWeightIfAllDie) {
  const kernels::Tally tally = run([](std::int64_t) -> Particle { return {-infinity, {1}}; }, 1000).totals.tally;
  EXPECT_EQ(tally.weight, 0);
  EXPECT_EQ(tally.fault, kernels::no_particle);
}

// Weights proportional to u give u the distribution function u^2. Later particles weigh more, so a strand
// that favoured its first or last batch would show.
TEST_P(Sweeps, LeaveDrawsFromThePosterior) {
  constexpr std::int64_t count = 1'000'000;
  constexpr std::int64_t draws = 20'000;
  const auto make = [](std::int64_t i) -> Particle {
    const double place = (static_cast<double>(i) + 0.5) / count;
    return {i % 3 == 0 ? -infinity : std::log(uniform(i) * place), {uniform(i), place}};
  };
  const std::vector<std::int64_t> numbers = resample(run(make, count, draws).strands, draws, 1);
  EXPECT_THAT(numbers, testing::Each(testing::Truly([](std::int64_t i) { return i % 3 != 0 && i < count; })));
  for (std::vector<double>& column : replay(source_of(make), device, 1, numbers, std::array<std::int64_t, 2>{0, 1})) {
    Summary summary{.draws = std::move(column)};
    set_quantiles(summary);
    for (const auto& [p, quantile] : {std::pair{0.05, summary.q05}, {0.5, summary.q50}, {0.95, summary.q95}}) {
      EXPECT_NEAR(quantile * quantile, p, 5 * std::sqrt(p * (1 - p) / draws));
    }
  }
}

TEST_P(Sweeps, LeaveTheOneSurvivor) {
  const auto make = [](std::int64_t i) -> Particle { return {i == 54'321 ? -7 : -infinity, {}}; };
  EXPECT_THAT(resample(run(make, 100'000).strands, 50, 1), testing::Each(54'321));
}

TEST_P(Sweeps, LeaveTheTailOfTheWeights) {
  for (const double shape : {-0.5, 0.3, 0.9}) {
    const auto make = [&](std::int64_t i) -> Particle {
      return {std::log(std::expm1(-shape * std::log(uniform(i))) / shape), {}};
    };
    std::vector<double> largest;
    for (const kernels::Strand& strand : run(make, 500'000).strands) largest.push_back(strand.largest_log_weight);
    EXPECT_NEAR(pareto_k(largest, 500'000), shape, 4 * (1 + shape) / std::sqrt(1000));
  }
}

TEST(Sweep, IsTheSameForAnyNumberOfThreads) {
  const auto run = [](int threads) {
    Device device(DeviceKind::cpu, threads);
    const Sweep done = sweep(source_of(far_from_zero), device, plan_sweep(DeviceKind::cpu, 100'003, 2, 4000), 1);
    const Summary summary = summarise(done.totals.columns[1], done.totals.tally.weight);
    return std::tuple(done.totals.tally.weight, summary.mean, summary.sd, summary.mcse, resample(done.strands, 100, 1));
  };
  EXPECT_EQ(run(1), run(2));
  EXPECT_EQ(run(1), run(7));
}

TEST(Sweep, PassesOnALaunchsError) {
  Device device(DeviceKind::cpu, 4);
  const Source source = source_of([](std::int64_t i) { return i == 5000 ? throw Error("broken") : Particle{0, {}}; });
  EXPECT_THROW(sweep(source, device, plan_sweep(DeviceKind::cpu, 100'000, 0, 4000), 1), Error);
}

TEST(Plan, BoundsMemoryWhateverTheCounts) {
  for (const DeviceKind device : {DeviceKind::cpu, DeviceKind::cuda}) {
    for (const std::int64_t particles : {1LL, 4001LL, 12'001LL, 1'000'000'000LL, 1'000'000'000'000'000LL}) {
      for (const std::int64_t columns : {0, 1, 100'000}) {
        const Plan plan = plan_sweep(device, particles, columns, 4000);
        const std::int64_t strands = plan.shards() * plan.layout.strands() / plan.layout.thinning;
        EXPECT_GE(strands, std::min<std::int64_t>(particles, 6000));
        EXPECT_LE(strands, particles <= 1'000'000'000 ? 32'768 : 65'536);
        EXPECT_LE(plan.layout.capacity() * (columns + 1) * 8, device == DeviceKind::cpu ? 16 << 20 : 512 << 20);
      }
    }
  }
}

TEST(Plan, HasShardsForAClusterIfTheParticlesAreMany) {
  EXPECT_EQ(plan_sweep(DeviceKind::cpu, 1'000'000, 1, 4000).shards(), 745);
  EXPECT_EQ(plan_sweep(DeviceKind::cpu, 1'000'000'000'000, 1, 4000).shards(), 62'500);
  EXPECT_EQ(plan_sweep(DeviceKind::cuda, 1'000'000, 1, 4000).shards(), 1);
  EXPECT_EQ(plan_sweep(DeviceKind::cuda, 100'000'000, 1, 4000).shards(), 2);
  EXPECT_EQ(plan_sweep(DeviceKind::cuda, 1'000'000'000'000, 1, 4000).shards(), 244);
}

TEST(ParetoK, SeesNoTailInEqualOrTiedWeights) {
  EXPECT_EQ(pareto_k(std::vector<double>(1000, -3.0), 1000), -infinity);
  std::vector<double> levels(1000);
  for (int i = 0; i < 1000; ++i) levels[i] = i % 100 == 0 ? 9 : i % 3;
  EXPECT_EQ(pareto_k(levels, 1000), -infinity);
  EXPECT_EQ(pareto_k({0, -1, -2}, 3), -infinity);
}

TEST(ParetoK, IsLargeAndFiniteWhenOneWeightSwampsTheRest) {
  std::vector<double> log_weights(1000);
  for (int i = 0; i < 1000; ++i) log_weights[i] = -1e6 * i;
  EXPECT_THAT(pareto_k(log_weights, 1000), testing::AllOf(testing::Gt(heavy_tail_shape), testing::Lt(infinity)));
}

}  // namespace
}  // namespace mote::inference
