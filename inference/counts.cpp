#include "inference/counts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/capacity.hpp"

namespace mote::inference {
namespace {

// The default number of draws shrinks to fit the first limit on draws times columns. The second is for any number.
constexpr std::int64_t default_draw_values = std::int64_t{1} << 25;
constexpr std::int64_t max_draw_values = std::int64_t{1} << 30;

}  // namespace

void check_counts(const RunOptions& options) {
  if (options.particles < 0 || options.particles > max_particles) {
    throw Error(fmt::format("the number of particles must lie in [1, {:.0e}], but is {}",
                            static_cast<double>(max_particles), options.particles));
  }
  if (options.draws < 0 || options.draws > max_draws) {
    throw Error(fmt::format("the number of draws must lie in [0, {}], but is {}", max_draws, options.draws));
  }
  if (!(options.ess_threshold >= 0 && options.ess_threshold <= 1))
    throw Error(fmt::format("the ESS threshold must lie in [0, 1], but is {}", options.ess_threshold));
}

std::int64_t draws_to_take(const RunOptions& options, std::int64_t columns) {
  columns = std::max<std::int64_t>(columns, 1);
  const std::int64_t fitting = std::clamp<std::int64_t>(default_draw_values / columns, 1, quantile_draws);
  if (options.draws == RunOptions().draws) return fitting;
  if (options.draws > max_draw_values / columns) {
    throw Error(fmt::format("{} draws of {} values each are too many: ask for at most {} draws, or return fewer values",
                            options.draws, columns, max_draw_values / columns));
  }
  // The draws, and their copy on the way to a file.
  kernels::require_room(
      DeviceKind::cpu,
      {.things = "draws", .count = options.draws, .host_bytes = 2.0 * sizeof(double) * static_cast<double>(columns)});
  return std::max(options.draws, fitting);
}

double shortfall_of(const Result& result) {
  double ratio = std::fmax(result.log_evidence_se / wanted_evidence_error, 0);
  for (const Summary& summary : result.variables) {
    if (summary.present >= deciding_presence && summary.sd > 0 && std::isfinite(summary.sd))
      ratio = std::max(ratio, summary.mcse / summary.sd / wanted_mcse_per_sd);
  }
  return ratio * ratio;
}

// An estimate from few particles is trusted for one decade.
std::int64_t next_count(std::int64_t particles, double shortfall, std::int64_t cap) {
  const double wanted = static_cast<double>(particles) * std::min(1.25 * shortfall, 10.0);
  for (std::int64_t decade = 1;; decade *= 10) {
    for (const std::int64_t count : {decade, 2 * decade, 5 * decade}) {
      if (static_cast<double>(count) >= wanted || count >= cap) return count;
    }
  }
}

void warn(Result& result, std::string message) {
  result.warnings.push_back({.severity = Severity::warning, .message = std::move(message)});
}

void warn_of_cap(Result& result, double shortfall) {
  warn(result, fmt::format("stopped at the default's cap of {} particles; an mcse of sd / 50 and a log evidence "
                           "within 0.05 need about {:.1e}",
                           result.particles, shortfall * static_cast<double>(result.particles)));
}

void warn_of_fewer_draws(Result& result, const RunOptions& options, std::int64_t columns, std::int64_t draws) {
  if (draws >= options.draws) return;
  warn(result, fmt::format("with {} values to report, only {} draws are kept, and the quantiles come from them",
                           columns, draws));
}

}  // namespace mote::inference
