#include "api/cluster.hpp"

#include <fmt/format.h>

#include <chrono>
#include <mote/mpi.hpp>

#include "api/terms.hpp"
#include "inference/counts.hpp"
#include "inference/sweep.hpp"
#include "kernels/driver.hpp"

namespace mote {

int mpi_rank() { return inference::world_rank(); }

void on_all_ranks(const std::function<void()>& work) {
  inference::Ranks::together([&](const inference::Ranks& /*ranks*/) { work(); });
}

std::optional<Diagnostic> unshared_run_warning() {
  const inference::Launch launch = inference::launch_from_environment();
  if (launch.size <= 1 || launch.rank != 0) return std::nullopt;
  return Diagnostic{.severity = Severity::warning,
                    .message = fmt::format("{} processes were launched, and without --mpi each does a whole run of its "
                                           "own, prints it and writes its files",
                                           launch.size),
                    .notes = {"add --mpi to share one run among them"}};
}

namespace api {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds listening_interval{10};
constexpr double long_run_seconds = 10;

}  // namespace

RunOptions options_among(const inference::Ranks& ranks, RunOptions options) {
  ranks.broadcast(options.seed);
  if (options.threads == 0) options.threads = std::min(ranks.seat().threads, kernels::max_threads);
  options.progress = [&ranks, inner = std::move(options.progress), next = Clock::now()](const Progress& news) mutable {
    if (inner) inner(news);
    if (Clock::now() < next) return;
    next = Clock::now() + listening_interval;
    ranks.heed_alarm();
  };
  return options;
}

void require_same_inputs(const inference::Ranks& ranks, const Model& model, const Dataset& dataset,
                         const RunOptions& options, const Outputs& outputs) {
  if (ranks.size() == 1) return;
  const Terms own = abridged(terms_of(model, dataset, options, outputs, ranks.size()));
  Terms first = own;
  ranks.broadcast(first);
  require_same_as_first_rank(first, own, ranks.rank());
}

DeviceKind device_among(const inference::Ranks& ranks, const RunOptions& options,
                        const std::function<DeviceKind(const RunOptions&)>& choose) {
  RunOptions share = options;
  share.particles /= ranks.size();
  DeviceKind kind = ranks.leads() ? choose(share) : DeviceKind::cpu;
  ranks.broadcast(kind);
  if (kind == DeviceKind::cuda && ranks.size() > 1) kernels::take_gpu(ranks.seat().local_rank);
  return kind;
}

void warn_of_idleness(const inference::Ranks& ranks, const RunOptions& asked, Result& result) {
  if (result.seconds.sample < long_run_seconds) return;
  const inference::Seat seat = ranks.seat();
  if (result.device == DeviceKind::cpu && asked.threads == 0 && seat.idle_processors > seat.busy_processors) {
    inference::warn(result, fmt::format("the ranks on this machine are bound to {} of its {} processors",
                                        seat.busy_processors, seat.busy_processors + seat.idle_processors));
    result.warnings.back().notes.emplace_back("to use them all, give mpirun `--bind-to none`");
  }
  if (result.method != Method::importance) return;
  const std::int64_t shards = inference::plan_sweep(result.device, result.particles, std::ssize(result.variables),
                                                    std::max(asked.draws, inference::quantile_draws))
                                  .shards();
  if (shards < ranks.size()) {
    inference::warn(result, fmt::format("{} particles are work for only {} of the {} ranks", result.particles, shards,
                                        ranks.size()));
  }
}

}  // namespace api
}  // namespace mote
