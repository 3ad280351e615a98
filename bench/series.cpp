// The latency and the memory of an online filter, and long checks that the errors of the methods for series are honest.
#include <benchmark/benchmark.h>
#include <sys/resource.h>

#include <chrono>
#include <mote/filter.hpp>

#include "../tests/series/ranks.hpp"

namespace mote::testing {
namespace {

double peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_maxrss) / 1024;  // NOLINT(cppcoreguidelines-pro-type-union-access)
}

void memory_over_a_million_steps(benchmark::State& state) {
  const std::vector<double> series = simulate(1'000'000, 1);
  Filter filter(Model::from_string(linear_model), {}, {.particles = 1000, .seed = 1});
  filter.step({{"y", 0.0}});
  const double first = peak_megabytes();
  for (std::size_t t = 0; state.KeepRunning(); ++t) filter.step({{"y", series[t]}});
  state.counters["growth_MB"] = peak_megabytes() - first;
}
BENCHMARK(memory_over_a_million_steps)->Iterations(1'000'000)->Unit(benchmark::kMicrosecond);

void step_latency(benchmark::State& state) {
  const std::vector<double> series = simulate(state.max_iterations, 1);
  Filter filter(Model::from_string(linear_model), {}, {.particles = state.range(0), .seed = 1});
  std::vector<double> times(series.size());
  for (std::size_t t = 0; state.KeepRunning(); ++t) {
    const auto start = std::chrono::steady_clock::now();
    filter.step({{"y", series[t]}});
    times[t] = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  state.counters["median_us"] = times[times.size() / 2];
  state.counters["p99_us"] = times[times.size() * 99 / 100];
}
BENCHMARK(step_latency)
    ->ArgName("particles")
    ->Arg(1000)
    ->Arg(10'000)
    ->Iterations(20'000)
    ->Unit(benchmark::kMicrosecond);
BENCHMARK(step_latency)->ArgName("particles")->Arg(1'000'000)->Iterations(1000)->Unit(benchmark::kMicrosecond);

// Each seed has a series of its own.
void coverage(benchmark::State& state) {
  const Model model = Model::from_string(linear_model);
  Coverages all;
  for (std::uint64_t seed = 0; state.KeepRunning(); ++seed) {
    const std::vector<double> series = simulate(state.range(0), seed);
    all.add(run(model, {{"y", series}}, {.method = Method::filter, .particles = state.range(1), .seed = seed}),
            Kalman(series));
  }
  for (const auto& [name, one] : {std::pair{"evidence", all.evidence}, std::pair{"last", all.last},
                                  std::pair{"filtered", all.filtered}, std::pair{"smoothed", all.smoothed}}) {
    state.counters[std::string(name) + "_covered"] = one.share();
    state.counters[std::string(name) + "_width"] = one.width();
  }
}
BENCHMARK(coverage)
    ->ArgNames({"steps", "particles"})
    ->Args({100, 1000})
    ->Args({100, 10'000})
    ->Args({2000, 10'000})
    ->Iterations(200)
    ->Unit(benchmark::kMillisecond);

void calibration(benchmark::State& state, Method method) {
  while (state.KeepRunning()) {
    const std::vector<double> ranks = calibration_ranks({.method = method, .particles = 2000, .seed = 2}, 200, 30);
    state.counters["kolmogorov"] = distance_from_uniform(ranks);
  }
}
BENCHMARK_CAPTURE(calibration, smc2, Method::smc2)->Iterations(1)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(calibration, pmmh, Method::pmmh)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace mote::testing
