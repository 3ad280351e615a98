// What importance sampling costs beyond the model itself: the fold of each particle, and the work at the end of a run.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <random>

#include "inference/pareto.hpp"
#include "inference/summaries.hpp"

namespace mote::inference {
namespace {

constexpr std::int64_t particles = 1 << 23;
constexpr std::int64_t draws = 4000;

// Its particles cost one copy each.
Source noise(std::int64_t columns) {
  constexpr std::int64_t starts = 509;
  std::vector<double> normals(4096);
  std::ranges::generate(
      normals, [random = std::mt19937_64(1), normal = std::normal_distribution()]() mutable { return normal(random); });
  return {columns, [=](kernels::Queue& /*queue*/, const kernels::Batch& batch) {
            std::copy_n(normals.begin() + batch.first % starts, batch.count, batch.log_weights);
            for (std::int64_t i = 0; i < columns; ++i)
              std::copy_n(normals.begin(), batch.count, batch.values + i * batch.stride);
          }};
}

void fold(benchmark::State& state) {
  kernels::Device device(DeviceKind::cpu, 1);
  const Source source = noise(state.range(0));
  const Plan plan = plan_sweep(DeviceKind::cpu, particles, source.columns, draws);
  while (state.KeepRunningBatch(particles)) benchmark::DoNotOptimize(sweep(source, device, plan, 1));
}
BENCHMARK(fold)->ArgName("columns")->Arg(0)->Arg(1)->Arg(10);

void finish(benchmark::State& state) {
  kernels::Device device(DeviceKind::cpu, 1);
  const Source source = noise(1);
  const Sweep done = sweep(source, device, plan_sweep(DeviceKind::cpu, particles, 1, draws), 1);
  std::vector<double> largest;
  for (const kernels::Strand& strand : done.strands) largest.push_back(strand.largest_log_weight);
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(pareto_k(largest, particles));
    Summary summary{.draws =
                        replay(source, device, 1, resample(done.strands, draws, 1), std::array<std::int64_t, 1>{})[0]};
    set_quantiles(summary);
  }
}
BENCHMARK(finish)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace mote::inference
