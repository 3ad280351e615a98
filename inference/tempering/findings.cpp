#include "inference/tempering/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <unordered_map>
#include <utility>

#include "inference/counts.hpp"
#include "inference/summaries.hpp"

namespace mote::inference {
namespace {

// With fewer lineages than this, their spread no longer says how large the errors are.
constexpr double least_lineages = 25;
constexpr double least_distance = 0.4;
constexpr double most_stuck = 0.25;
constexpr double most_divergent = 0.005;
constexpr double notable_faults = 0.02;
constexpr double most_faults = 0.25;

// `sums` is scratch, with an element for each lineage.
Summary summary_of(std::span<const double> values, const std::vector<std::int64_t>& lineages,
                   std::vector<double>& sums) {
  kernels::Moments moments{.low = kernels::unbounded, .high = -kernels::unbounded};
  double sum = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    ++moments.w;
    sum += value / static_cast<double>(values.size());
    moments.low = std::min(moments.low, value);
    moments.high = std::max(moments.high, value);
  }
  if (moments.w == 0) return {.present = 0};
  moments.centre = sum * (static_cast<double>(values.size()) / moments.w);
  const double unit = kernels::unit_of(moments.low, moments.high);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double deviation = std::isnan(values[i]) ? 0 : values[i] * unit - moments.centre * unit;
    moments.wd += deviation;
    moments.wdd += deviation * deviation;
    sums[lineages[i]] += deviation;
  }
  for (std::size_t i = 0; i < values.size(); ++i) moments.wwdd += std::pow(std::exchange(sums[lineages[i]], 0), 2);
  // Relatives are never better than independent draws, whatever chance makes them seem.
  moments.wwdd = std::max(moments.wwdd, moments.wdd);
  return summarise(moments, static_cast<double>(values.size()));
}

// The number of equal lineages that would carry as much.
double effective_lineages(const Bridge& bridge) {
  return 1 / (bridge.evidence_variance + 1 / static_cast<double>(bridge.lineages.size()));
}

std::string doubt_about(const Bridge& bridge, const kernels::Geometry& geometry) {
  if (effective_lineages(bridge) < least_lineages) {
    return fmt::format("the particles descend from too few ancestors: in effect from {:.3g} of {}, after {} stages",
                       effective_lineages(bridge), bridge.lineages.size(), bridge.stages);
  }
  if (bridge.mixing.stuck > most_stuck) {
    return fmt::format("the moves stall: {:.0f}% of the particles did not move in the last stage",
                       100 * bridge.mixing.stuck);
  }
  if (bridge.mixing.slowest < least_distance) {
    return fmt::format("the moves stall: in the last stage, one latent moved only {:.0f}% of its spread",
                       100 * bridge.mixing.slowest);
  }
  if (geometry.improper && !geometry.jumps && bridge.mixing.blocked > most_divergent) {
    return fmt::format("{:.1f}% of the last trajectories diverged, so part of the posterior may be missing",
                       100 * bridge.mixing.blocked);
  }
  return "";
}

// By Stein's identity, the distance from the median times the slope of the log density averages 1 on each side of any
// smooth law. If it is far less, only the range of floating-point numbers has stopped the particles.
bool has_level_tail(Ensemble& ensemble) {
  constexpr double level = 0.05;
  constexpr double long_tail = 8;
  const kernels::Geometry geometry = ensemble.geometry();
  if ((geometry.has_evidence && !geometry.improper) || geometry.jumps || geometry.smooth == 0) return false;
  ensemble.gather(1);
  const Rows places = ensemble.coordinates();
  const Rows slopes = ensemble.gradients();
  for (std::int64_t row = 0; row < geometry.smooth; ++row) {
    std::vector<std::pair<double, double>> points;
    for (std::int64_t i = 0; i < places.count; ++i) {
      // Where a value has rounded to its bound, all that is left is the Jacobian's slope of 1.
      const bool rounded = std::abs(std::abs(slopes(row, i)) - 1) < 1e-6;
      if (!rounded && std::isfinite(places(row, i) + slopes(row, i)))
        points.emplace_back(places(row, i), slopes(row, i));
    }
    std::ranges::sort(points);
    const std::size_t half = points.size() / 2;
    if (half == 0) continue;
    const double median = points[half].first;
    for (const auto side : {std::span(points).first(half), std::span(points).last(half)}) {
      double pull = 0;
      for (const auto& [place, slope] : side) pull += std::abs((place - median) * slope);
      if (pull < level * static_cast<double>(half) && side.back().first - side.front().first > long_tail) return true;
    }
  }
  return false;
}

}  // namespace

void describe_posterior(Result& result, const Bridge& bridge, const Rows& values,
                        const std::vector<std::string>& columns, std::int64_t draws) {
  result.log_evidence = bridge.log_evidence;
  result.log_evidence_se = std::sqrt(bridge.evidence_variance);
  result.ess = static_cast<double>(values.count);
  result.pareto_k = -kernels::unbounded;
  std::vector<double> sums(bridge.lineages.size());
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const std::span row = std::span(values.values).subspan(column * values.count, values.count);
    Summary summary = summary_of(row, bridge.lineages, sums);
    if (summary.present == 0) continue;
    if (summary.mcse > 0 && std::isfinite(summary.sd)) {
      result.ess = std::min(result.ess, std::pow(summary.sd / summary.mcse, 2) / summary.present);
    }
    summary.name = columns[column];
    summary.draws.assign(row.begin(), row.end());
    set_quantiles(summary);
    summary.draws.resize(draws);
    summary.draws.shrink_to_fit();
    for (std::int64_t i = values.count; i < draws; ++i) summary.draws[i] = row[i % values.count];
    result.variables.push_back(std::move(summary));
  }
}

void judge(Result& result, const Bridge& bridge, Ensemble& ensemble) {
  if (bridge.mixing.faults > notable_faults) {
    warn(result,
         fmt::format("{:.0f}% of the last moves ended in an error, and were rejected", 100 * bridge.mixing.faults));
    result.reliable = bridge.mixing.faults <= most_faults;
  }
  std::string doubt = doubt_about(bridge, ensemble.geometry());
  if (doubt.empty() && result.reliable && has_level_tail(ensemble)) {
    result.reliable = false;
    warn(result,
         "the density does not fall off as one latent nears an end of its range, so the posterior may be improper");
    result.warnings.back().notes.emplace_back("give each latent a proper prior");
  }
  if (doubt.empty()) return;
  result.reliable = false;
  warn(result, std::move(doubt));
  result.warnings.back().notes.emplace_back(
      "take more particles; if a scale is itself a latent, draw a standard variable and multiply it by the scale");
  if (ensemble.geometry().improper)
    result.warnings.back().notes.emplace_back("a latent with a flat prior needs data or factors that bound it");
  if (auto worst = ensemble.worst_observation()) result.warnings.push_back(std::move(*worst));
}

void judge_necks(Result& result, const std::vector<Summary>& outside) {
  // In standard errors.
  constexpr double telling_shift = 3;
  constexpr double grave_shift = 4;
  std::unordered_map<std::string_view, const Summary*> earlier;
  for (const Summary& summary : outside) earlier.emplace(summary.name, &summary);
  double worst = grave_shift;
  std::string doubt;
  for (Summary& summary : result.variables) {
    const auto found = earlier.find(summary.name);
    if (found == earlier.end()) continue;
    const double shift = std::abs(summary.mean - found->second->mean);
    const double errors = shift / std::hypot(summary.mcse, found->second->mcse);
    if (!(errors > telling_shift)) continue;
    summary.mcse = std::hypot(summary.mcse, shift);
    result.ess = std::min(result.ess, std::max(std::pow(summary.sd / summary.mcse, 2) / summary.present, 1.0));
    if (errors <= worst) continue;
    worst = errors;
    doubt = fmt::format(
        "the posterior has a funnel whose neck is still under-filled: shorter steps moved the mean of `{}` by {:.2g}",
        summary.name, shift);
  }
  if (doubt.empty() || !result.reliable) return;
  result.reliable = false;
  warn(result, std::move(doubt));
  result.warnings.back().notes.emplace_back(
      "draw a standard variable and multiply it by the scale; or give the latents their prior in one draw, as in "
      "`theta ~ normal(mu, tau)`");
}

}  // namespace mote::inference
