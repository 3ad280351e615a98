#include "inference/importance.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "inference/counts.hpp"
#include "inference/pareto.hpp"
#include "inference/progress.hpp"
#include "inference/summaries.hpp"
#include "inference/sweep.hpp"

namespace mote::inference {
namespace {

using kernels::Device;
using kernels::Simulation;

// A first batch this small reports an endless loop without waiting for a full launch.
constexpr std::int64_t probe_size = 32;

constexpr std::int64_t first_default_count = 10'000;
// With this many particles and no more than this ESS, the cap would not be enough either.
constexpr std::int64_t hopeless_count = 1'000'000;
constexpr double hopeless_ess = 5;

// An ESS below the first is always too small. One below the second is, if the weights cost half the particles.
constexpr double least_ess = 10;
constexpr double enough_ess = 100;
// Bounded weights can look heavy-tailed. The tail matters only if the largest weight stands out from the mean,
// and is a share of the total that could move an estimate.
constexpr double outstanding_weight = 10;
constexpr double influential_share = 1e-3;

Source source_of(const Simulation& simulation) {
  return {std::ssize(simulation.columns()),
          [&simulation](kernels::Queue& queue, const kernels::Batch& batch) { simulation.launch(queue, batch); }};
}

// The same, with word of how far a sweep has come before each launch.
Source watched(const Simulation& simulation, std::int64_t particles, const RunOptions& options) {
  Source source = source_of(simulation);
  source.launch = [&, particles, caller = std::this_thread::get_id(),
                   stage = fmt::format("importance sampling, {} particles", particles)](kernels::Queue& queue,
                                                                                        const kernels::Batch& batch) {
    if (options.progress && std::this_thread::get_id() == caller) {
      report(options, {Method::importance, stage, static_cast<double>(batch.first) / static_cast<double>(particles)});
    }
    heed_stop(options);
    simulation.launch(queue, batch);
  };
  return source;
}

// A fault is an Error, unless the simulation mends it, and then the sweep starts over.
Sweep sweep_without_fault(Simulation& simulation, Device& device, const Ranks& ranks, std::int64_t particles,
                          const RunOptions& options, const Journal& journal = {}) {
  const std::uint64_t seed = options.seed.value_or(0);
  journal.make_room(fmt::format("{} {} ", sweep_entries, particles));
  kernels::Growths growths = simulation.growths();
  ranks.broadcast(growths);
  simulation.regrow(growths);
  for (;;) {
    const Source source = watched(simulation, particles, options);
    const std::int64_t draws = std::max(quantile_draws, draws_to_take(options, source.columns));
    Sweep done =
        sweep(source, device, plan_sweep(device.kind(), particles, source.columns, draws), seed, ranks, journal);
    if (done.totals.tally.fault == kernels::no_particle) return done;
    simulation.resolve_fault(seed, done.totals.tally.fault);
  }
}

std::uint64_t digest_of_first_particles(const Simulation& simulation, Device& device, std::uint64_t seed) {
  const Source source = source_of(simulation);
  Sweep first = sweep(source, device, plan_sweep(device.kind(), probe_size, source.columns, 1), seed);
  std::vector<std::string> names = simulation.columns();
  return digest_of([&](Archive& archive) { archive(names, first.totals); });
}

double effective_size(const kernels::Tally& tally) {
  return tally.weight > 0 ? tally.weight * tally.weight / tally.squared_weight : 0;
}

// The relative standard error of the mean weight.
double evidence_error(double ess, std::int64_t particles) {
  return std::sqrt(std::max(0.0, 1 / ess - 1 / static_cast<double>(particles)));
}

// How many times more particles the wanted errors need.
double shortfall(const kernels::Totals& totals, std::int64_t particles) {
  if (totals.tally.weight == 0) return kernels::unbounded;
  double ratio = evidence_error(effective_size(totals.tally), particles) / wanted_evidence_error;
  for (const kernels::Moments& moments : totals.columns) {
    if (moments.w < deciding_presence * totals.tally.weight) continue;
    const Summary summary = summarise(moments, totals.tally.weight);
    if (summary.sd > 0 && std::isfinite(summary.sd))
      ratio = std::max(ratio, summary.mcse / summary.sd / wanted_mcse_per_sd);
  }
  return ratio * ratio;
}

Sweep sweep_until_precise(Simulation& simulation, Device& device, const Ranks& ranks, const RunOptions& options,
                          const Journal& journal, Result& result) {
  for (result.particles = first_default_count;;) {
    Sweep done = sweep_without_fault(simulation, device, ranks, result.particles, options, journal);
    const double missing = shortfall(done.totals, result.particles);
    const bool hopeless = result.particles >= hopeless_count && effective_size(done.totals.tally) <= hopeless_ess;
    if (missing <= 1 || hopeless) return done;
    if (result.particles >= default_particle_cap) {
      warn_of_cap(result, missing);
      return done;
    }
    result.particles = next_count(result.particles, missing, default_particle_cap);
  }
}

void describe_values(const Simulation& simulation, Device& device, const Sweep& done, const RunOptions& options,
                     Result& result) {
  const Source source = source_of(simulation);
  std::vector<std::int64_t> filled;
  for (std::int64_t column = 0; column < source.columns; ++column) {
    if (done.totals.columns[column].w > 0) filled.push_back(column);
  }
  const std::int64_t count = draws_to_take(options, source.columns);
  warn_of_fewer_draws(result, options, source.columns, count);
  auto draws = replay(source, device, result.seed,
                      resample(done.strands, simulation.is_random() ? count : 1, result.seed), filled);
  for (std::size_t i = 0; i < filled.size(); ++i) {
    Summary summary = summarise(done.totals.columns[filled[i]], done.totals.tally.weight);
    summary.name = simulation.columns()[filled[i]];
    summary.draws = std::move(draws[i]);
    set_quantiles(summary);
    const double first = summary.draws.front();
    summary.draws.resize(std::min(count, options.draws), first);
    result.variables.push_back(std::move(summary));
  }
}

// Why the weights cannot be trusted, or nothing.
std::string doubt_about(const Result& result, const kernels::Tally& tally) {
  const auto particles = static_cast<double>(result.particles);
  if (result.ess < least_ess || result.ess < std::min(enough_ess, particles / 2)) {
    return fmt::format("too few particles carry the weight: the effective sample size is {:.3g} of {}", result.ess,
                       result.particles);
  }
  // The reference is the largest log weight, so that weight is 1.
  const double largest_share = 1 / tally.weight;
  if (result.pareto_k > heavy_tail_shape &&
      largest_share > std::max(influential_share, outstanding_weight / particles)) {
    return fmt::format("the weights have a heavy tail (Pareto k is {:.2f}, above {}), so the errors are understated",
                       result.pareto_k, heavy_tail_shape);
  }
  return "";
}

void judge(const Simulation& simulation, const Sweep& done, Inquiry inquiry, Result& result) {
  std::vector<double> largest;
  largest.reserve(done.strands.size());
  for (const kernels::Strand& strand : done.strands) largest.push_back(strand.largest_log_weight);
  result.pareto_k = pareto_k(std::move(largest), result.particles);

  std::string doubt = doubt_about(result, done.totals.tally);
  if (doubt.empty()) return;
  result.reliable = false;
  warn(result, std::move(doubt));
  result.warnings.back().notes.emplace_back(
      "take more particles, or draw from a guide that is nearer to the posterior");
  if (inquiry == Inquiry::brief) return;
  if (auto worst = simulation.worst_observation(result.seed, result.particles)) {
    worst->severity = Severity::warning;
    result.warnings.push_back(std::move(*worst));
  }
}

}  // namespace

Result importance(Simulation& simulation, Device& device, const RunOptions& options, Inquiry inquiry,
                  const Ranks& ranks, const Journal& whole) {
  check_counts(options);
  Result result{.method = Method::importance,
                .device = device.kind(),
                .precision = options.precision,
                .particles = std::max<std::int64_t>(options.particles, 1),
                .seed = options.seed.value_or(0)};
  const bool random = simulation.is_random();
  const std::int64_t probed = random ? std::min(probe_size, options.particles > 0 ? options.particles : probe_size) : 1;
  Sweep done = sweep_without_fault(simulation, device, ranks, probed, options);
  const auto digest = [&](std::int64_t) { return digest_of_first_particles(simulation, device, result.seed); };
  const Journal journal = ranks.leads() ? whole.with({simulation, digest}) : Journal();
  if (random && options.particles == 0) done = sweep_until_precise(simulation, device, ranks, options, journal, result);
  if (random && options.particles > probed)
    done = sweep_without_fault(simulation, device, ranks, options.particles, options, journal);

  const kernels::Tally& tally = done.totals.tally;
  result.reliable = tally.weight > 0;
  if (tally.weight == 0 && inquiry == Inquiry::brief) return result;
  if (tally.weight == 0) throw simulation.extinction(result.seed, result.particles);
  const auto particles = static_cast<double>(result.particles);
  result.log_evidence = tally.reference + (random ? std::log(tally.weight / particles) : 0);
  result.ess = random ? std::min(effective_size(tally), particles) : particles;
  result.log_evidence_se = evidence_error(result.ess, result.particles);
  result.pareto_k = -kernels::unbounded;
  if (ranks.leads()) {
    if (random) judge(simulation, done, inquiry, result);
    describe_values(simulation, device, done, options, result);
  }
  ranks.broadcast(result);
  return result;
}

}  // namespace mote::inference
