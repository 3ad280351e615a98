// The speed suite's importance-sampling models through the library: from source to a loaded kernel, and per particle.
// Run it from the project's root.
#include <benchmark/benchmark.h>

#include <mote/model.hpp>
#include <string>

namespace mote {
namespace {

Result run_model(const std::string& name, bool has_data, const RunOptions& options) {
  return run(Model::from_file("bench/speed/" + name + ".mote"),
             has_data ? Data::from_file("examples/" + name + ".json") : Data(), options);
}

void compile(benchmark::State& state, const std::string& name, bool has_data) {
  const RunOptions options{.method = Method::importance, .particles = 10'000, .seed = 1, .device = DeviceKind::cpu};
  for ([[maybe_unused]] auto pass : state) state.SetIterationTime(run_model(name, has_data, options).seconds.compile);
}

void sample(benchmark::State& state, const std::string& name, bool has_data) {
  const RunOptions options{.method = Method::importance,
                           .particles = 1 << 22,
                           .seed = 1,
                           .device = DeviceKind::cpu,
                           .threads = static_cast<int>(state.range(0)),
                           .precision = state.range(1) == 32 ? Precision::f32 : Precision::f64};
  while (state.KeepRunningBatch(options.particles)) {
    state.SetIterationTime(run_model(name, has_data, options).seconds.sample);
  }
}

}  // namespace
}  // namespace mote

int main(int count, char** arguments) {
  for (const auto& [name, has_data] : {std::pair<std::string, bool>{"branching", false},
                                       {"eight_schools", true},
                                       {"dose", true},
                                       {"pedestrian", false}}) {
    benchmark::RegisterBenchmark(("compile/" + name).c_str(), mote::compile, name, has_data)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond);
    // No count of threads means all of them.
    benchmark::RegisterBenchmark(("sample/" + name).c_str(), mote::sample, name, has_data)
        ->ArgNames({"threads", "bits"})
        ->ArgsProduct({{1, 0}, {64, 32}})
        ->UseManualTime();
  }
  benchmark::Initialize(&count, arguments);
  benchmark::RunSpecifiedBenchmarks();
}
