// What a gradient costs beside a density, and the long calibration of tempering. Run it from the project's root.
#include <benchmark/benchmark.h>

#include "../tests/tempering/calibration.hpp"
#include "api/compile.hpp"
#include "inference/tempering/ensemble.hpp"

namespace mote {
namespace {

// An item is one run of the model by one particle: alone, or with its gradient and a leapfrog step.
void evaluate(benchmark::State& state, const std::string& model_file, const std::string& data_file) {
  constexpr std::int64_t steps = 15;
  const RunOptions options{.seed = 1};
  const Model model = Model::from_file("examples/" + model_file);
  const auto dataset = api::bind_data(model, Data::from_file("examples/" + data_file));
  kernels::Device device(DeviceKind::cpu, 1);
  kernels::Mover mover(api::lower(model, api::lower_options(dataset, options)), device);
  inference::Ensemble ensemble(mover, device, options, 1024, 0);
  ensemble.draw();
  const bool gradient = state.range(0) != 0;
  while (state.KeepRunningBatch(ensemble.count() * (gradient ? steps + 1 : 1))) {
    gradient ? ensemble.leap(0, 1e-6, steps) : ensemble.walk(0, 0, ensemble.geometry().coordinates, {});
  }
}

BENCHMARK_CAPTURE(evaluate, dose, "dose.mote", "dose.json")->ArgName("gradient")->DenseRange(0, 1);
BENCHMARK_CAPTURE(evaluate, wards, "wards.mote", "wards.csv")->ArgName("gradient")->DenseRange(0, 1);
BENCHMARK_CAPTURE(evaluate, waiting, "waiting.mote", "waiting.json")->ArgName("gradient")->DenseRange(0, 1);
BENCHMARK_CAPTURE(evaluate, coal, "coal.mote", "coal.json")->ArgName("gradient")->DenseRange(0, 1);
BENCHMARK_CAPTURE(evaluate, sir, "sir.mote", "flu.json")->ArgName("gradient")->DenseRange(0, 1);

// Each counter is a parameter's distance from uniform ranks.
void calibrate(benchmark::State& state) {
  constexpr int simulations = 300;
  for ([[maybe_unused]] auto pass : state) {
    for (const auto& [name, ranks] : calibration::ranks(state.range(0) != 0, simulations)) {
      state.counters[name] = testing::distance_from_uniform(ranks);
    }
  }
}

BENCHMARK(calibrate)->ArgName("smooth")->DenseRange(0, 1)->Iterations(1)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace mote
