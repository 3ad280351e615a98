#include <random>

#include "api/check.hpp"
#include "api/cluster.hpp"
#include "api/compile.hpp"
#include "api/describe.hpp"
#include "api/device_choice.hpp"
#include "api/job.hpp"
#include "api/rejections.hpp"
#include "api/series.hpp"
#include "api/static_methods.hpp"
#include "api/stopwatch.hpp"
#include "inference/cluster/islands.hpp"
#include "ir/predictions.hpp"
#include "kernels/device.hpp"
#include "kernels/driver.hpp"

namespace mote {
namespace {

// `options.seed` is set.
Result run_among(const inference::Ranks& ranks, const Model& model, const Data& data, const RunOptions& options,
                 const Outputs& outputs, bool rejects) {
  api::Job job(model, data, options, outputs);
  const auto dataset = api::with_forecast(model, api::bind_data(model, data), options);
  api::require_same_inputs(ranks, model, *dataset, options, outputs);
  const auto trial = [&](const RunOptions& smaller) { return run(model, data, smaller, {.predict = outputs.predict}); };
  const auto choose = [&](const RunOptions& share) {
    return api::choose_device(share, kernels::cuda_driver_present, trial);
  };
  kernels::Device device(api::device_among(ranks, options, choose), options.threads);

  api::Stopwatch stopwatch;
  ir::LowerOptions lowering = api::lower_options(dataset, options);
  lowering.rejects = rejects;
  const auto program = api::lower(model, lowering);
  const std::vector<Diagnostic> warnings = api::check_before_run(*program);
  if (outputs.predict) ir::add_predictions(*program);
  const std::optional<api::Choice> series = api::series_method(program, options);
  const double prepare = model.parsed().seconds + stopwatch.lap();
  const inference::Census census = job.census();
  const auto island = [&](const RunOptions& own) { return api::run_series(program, device, *series, own, census); };
  Result result =
      series ? run_islands(ranks, options, census, island) : api::run_static(program, device, options, census, ranks);
  result.warnings.insert(result.warnings.begin(), warnings.begin(), warnings.end());
  result.seconds.compile += prepare;
  api::describe_inputs(result, *program, *model.parsed().file.source);
  job.finish(result);
  return result;
}

}  // namespace

Result run(const Model& model, const Data& data, const RunOptions& options) { return run(model, data, options, {}); }

Result run(const Model& model, const Data& data, const RunOptions& options, const Outputs& outputs) {
  RunOptions settled = options;
  if (!settled.seed) settled.seed = std::random_device()();
  return api::with_rejections(model, data, options, [&](bool rejects) {
    if (!options.mpi) return run_among({}, model, data, settled, outputs, rejects);
    Result result;
    const auto work = [&](const inference::Ranks& ranks) {
      result = run_among(ranks, model, data, api::options_among(ranks, settled),
                         ranks.leads() ? outputs : Outputs{.predict = outputs.predict}, rejects);
      api::warn_of_idleness(ranks, options, result);
    };
    inference::Ranks::together(work, options.stop);
    return result;
  });
}

}  // namespace mote
