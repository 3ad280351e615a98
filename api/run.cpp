#include <random>

#include "api/check.hpp"
#include "api/compile.hpp"
#include "api/describe.hpp"
#include "api/stopwatch.hpp"
#include "inference/importance.hpp"
#include "kernels/device.hpp"
#include "kernels/simulation.hpp"

namespace mote {

Result run(const Model& model, const Data& data, const RunOptions& options) {
  RunOptions settled = options;
  if (!settled.seed) settled.seed = std::random_device()();
  const auto dataset = api::bind_data(model, data);
  kernels::Device device(options.device, options.threads);

  api::Stopwatch stopwatch;
  const auto program = api::lower(model, api::lower_options(dataset, options));
  ir::require_proper(*program, "importance sampling");
  const std::vector<Diagnostic> warnings = api::check_before_run(*program);
  kernels::Simulation simulation(program, device);
  const double compile = model.parsed().seconds + stopwatch.lap();
  Result result = inference::importance(simulation, device, settled);
  result.warnings.insert(result.warnings.begin(), warnings.begin(), warnings.end());
  result.seconds = {compile, stopwatch.lap()};
  api::describe_inputs(result, *program, *model.parsed().file.source);
  return result;
}

}  // namespace mote
