#include <random>

#include "api/check.hpp"
#include "api/checkpoint.hpp"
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
                 const Outputs& outputs, bool rejects, api::Checkpoint& checkpoint) {
  api::Job job(model, data, options, outputs);
  const auto observed = api::bind_data(model, data);
  const auto dataset = api::with_forecast(model, observed, options);
  // The seed comes from the checkpoint of rank 0, so no other may exist before that one.
  if (ranks.leads()) checkpoint.begin(model, *observed, options, outputs, ranks.size());
  api::require_same_inputs(ranks, model, *observed, options, outputs);
  if (!ranks.leads()) checkpoint.begin(model, *observed, options, outputs, ranks.size());
  const auto trial = [&](const RunOptions& smaller) { return run(model, data, smaller, {.predict = outputs.predict}); };
  const auto choose = [&](const RunOptions& share) {
    const std::optional<DeviceKind> earlier = checkpoint.device();
    return earlier ? *earlier : api::choose_device(share, kernels::cuda_driver_present, trial);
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
  const inference::Journal journal =
      checkpoint.journal(device.kind(), series && series->method != Method::pmmh, rejects);
  const auto island = [&](const RunOptions& own) {
    return api::run_series(program, device, *series, own, census, journal);
  };
  Result result = series ? run_islands(ranks, options, census, island)
                         : api::run_static(program, device, options, census, ranks, journal);
  result.warnings.insert(result.warnings.begin(), warnings.begin(), warnings.end());
  result.seconds.compile += prepare;
  api::describe_inputs(result, *program, *model.parsed().file.source);
  checkpoint.finish(result);
  job.finish(result);
  return result;
}

}  // namespace

Result run(const Model& model, const Data& data, const RunOptions& options) { return run(model, data, options, {}); }

Result run(const Model& model, const Data& data, const RunOptions& options, const Outputs& outputs) {
  const std::uint64_t spare_seed = options.seed ? 0 : std::random_device()();
  return api::with_rejections(model, data, options, [&](bool rejects) {
    const auto attempt = [&](const inference::Ranks& ranks) {
      RunOptions settled = options;
      api::Checkpoint checkpoint(settled, ranks);
      settled.seed = options.seed.value_or(checkpoint.seed().value_or(spare_seed));
      if (options.mpi) settled = api::options_among(ranks, std::move(settled));
      try {
        return run_among(ranks, model, data, settled, ranks.leads() ? outputs : Outputs{.predict = outputs.predict},
                         rejects, checkpoint);
      } catch (const Error& error) {
        checkpoint.abandon();
        throw checkpoint.with_advice(error);
      } catch (...) {
        checkpoint.abandon();
        throw;
      }
    };
    if (!options.mpi) return attempt({});
    Result result;
    const auto work = [&](const inference::Ranks& ranks) {
      result = attempt(ranks);
      api::warn_of_idleness(ranks, options, result);
    };
    inference::Ranks::together(work, options.stop);
    return result;
  });
}

}  // namespace mote
