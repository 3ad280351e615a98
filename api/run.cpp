#include <random>

#include "api/check.hpp"
#include "api/compile.hpp"
#include "api/describe.hpp"
#include "api/device_choice.hpp"
#include "api/job.hpp"
#include "api/series.hpp"
#include "api/static_methods.hpp"
#include "api/stopwatch.hpp"
#include "ir/predictions.hpp"
#include "kernels/device.hpp"
#include "kernels/driver.hpp"

namespace mote {

Result run(const Model& model, const Data& data, const RunOptions& options) { return run(model, data, options, {}); }

Result run(const Model& model, const Data& data, const RunOptions& options, const Outputs& outputs) {
  RunOptions settled = options;
  if (!settled.seed) settled.seed = std::random_device()();
  api::Job job(model, data, settled, outputs);
  const auto dataset = api::with_forecast(model, api::bind_data(model, data), options);
  const auto trial = [&](const RunOptions& smaller) { return run(model, data, smaller, {.predict = outputs.predict}); };
  kernels::Device device(api::choose_device(settled, kernels::cuda_driver_present, trial), options.threads);

  api::Stopwatch stopwatch;
  const auto program = api::lower(model, api::lower_options(dataset, options));
  const std::vector<Diagnostic> warnings = api::check_before_run(*program);
  if (outputs.predict) ir::add_predictions(*program);
  const std::optional<api::Choice> series = api::series_method(program, options);
  const double prepare = model.parsed().seconds + stopwatch.lap();
  Result result = series ? api::run_series(program, device, *series, settled, job.census())
                         : api::run_static(program, device, settled, job.census());
  result.warnings.insert(result.warnings.begin(), warnings.begin(), warnings.end());
  result.seconds.compile += prepare;
  api::describe_inputs(result, *program, *model.parsed().file.source);
  job.finish(result);
  return result;
}

}  // namespace mote
