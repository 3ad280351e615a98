#include "inference/tempering/bridge.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "inference/journal/journal.hpp"
#include "inference/summaries.hpp"

namespace mote::inference {
namespace {

constexpr double kept_share = 0.5;
constexpr std::size_t most_consulted = 4096;
// A bridge that is still short of its end then jumps there, and its lineages show what that cost.
constexpr int most_stages = 2000;
// Fitting a dense metric is cubic in the dimension, while the target changes less from stage to stage.
constexpr std::int64_t dimensions_per_skipped_fit = 64;

bool lives(double log_ratio) { return std::isfinite(log_ratio); }

double effective_share(const std::vector<double>& below_top, double rise) {
  double sum = 0;
  double squares = 0;
  for (const double log_ratio : below_top) {
    const double weight = std::exp(rise * log_ratio);
    sum += weight;
    squares += weight * weight;
  }
  return sum * sum / squares / static_cast<double>(below_top.size());
}

// Returns the ancestors, in random order.
std::vector<std::int64_t> reweigh(Bridge& bridge, double rise, std::uint64_t seed) {
  const auto count = static_cast<std::int64_t>(bridge.log_ratios.size());
  double top = -kernels::unbounded;
  for (const double log_ratio : bridge.log_ratios) top = lives(log_ratio) ? std::max(top, log_ratio) : top;
  std::vector<kernels::Strand> strands(count);
  std::vector<double> shares(count);
  double total = 0;
  double squares = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    strands[i].reference = 0;
    strands[i].chosen = i;
    strands[i].weight = lives(bridge.log_ratios[i]) ? std::exp(rise * (bridge.log_ratios[i] - top)) : 0;
    shares[bridge.lineages[i]] += strands[i].weight;
    total += strands[i].weight;
    squares += strands[i].weight * strands[i].weight;
  }
  bridge.weighings.push_back({bridge.stages + 1, total * total / squares});
  bridge.log_evidence += rise * top + std::log(total / static_cast<double>(count));
  bridge.evidence_variance = 0;
  for (const double share : shares)
    bridge.evidence_variance += std::pow(share / total - 1 / static_cast<double>(count), 2);
  return resample(strands, count, seed);
}

}  // namespace

bool Bridge::extinct() const { return std::ranges::none_of(log_ratios, lives); }

// The search is in the log of the rise, which starts near 1e-16 if the likelihood is a needle.
double Bridge::next_rise() const {
  std::vector<double> below_top;
  for (std::size_t i = 0; i < log_ratios.size() && below_top.size() < most_consulted; ++i) {
    if (lives(log_ratios[i])) below_top.push_back(log_ratios[i]);
  }
  const auto [lowest, top] = std::ranges::minmax(below_top);
  for (double& log_ratio : below_top) log_ratio -= top;
  if (stages >= most_stages || effective_share(below_top, 1 - beta) >= kept_share) return 1 - beta;
  constexpr double tolerance = 0.02;
  double low = -std::log(std::min(top - lowest, std::numeric_limits<double>::max()));
  double high = std::log(1 - beta);
  while (high - low > tolerance) {
    const double middle = (low + high) / 2;
    (effective_share(below_top, std::exp(middle)) >= kept_share ? low : high) = middle;
  }
  return std::min(std::exp(low), 1 - beta);
}

void transfer(Archive& archive, Bridge& bridge, Ensemble& ensemble) {
  auto& [tuning, beta, stages, log_evidence, evidence_variance, log_ratios, lineages, weighings, mixing] = bridge;
  auto& [step_size, steps, largest_step, rows_are_separate] = tuning;
  auto& [slowest, stuck, faults, divergent, blocked] = mixing;
  archive(ensemble, step_size, steps, largest_step, rows_are_separate, beta, stages, log_evidence, evidence_variance,
          weighings, slowest, stuck, faults, divergent, blocked);
  archive.numbers(std::span(log_ratios));
  archive.numbers(std::span(lineages));
  archive.require(all_within(lineages, 0, ensemble.count() - 1) && beta >= 0 && beta <= 1 && stages >= 0 &&
                  stages < 2 * most_stages && steps >= 0 && step_size >= 0 && largest_step >= 0);
}

Bridge start_bridge(Ensemble& ensemble) {
  ensemble.draw();
  Bridge bridge{.tuning = Tuning(ensemble.geometry().smooth), .log_ratios = ensemble.marks(kernels::log_ratio_mark)};
  bridge.lineages.resize(ensemble.count());
  std::iota(bridge.lineages.begin(), bridge.lineages.end(), 0);
  return bridge;
}

void advance(Bridge& bridge, Ensemble& ensemble, const Efforts& efforts, const std::function<void()>& moved) {
  const double rise = bridge.next_rise();
  const std::vector<std::int64_t> ancestors = reweigh(bridge, rise, ensemble.next_seed());
  std::vector<std::int64_t> lineages(ancestors.size());
  std::ranges::transform(ancestors, lineages.begin(), [&](std::int64_t ancestor) { return bridge.lineages[ancestor]; });
  bridge.lineages = std::move(lineages);
  bridge.beta = rise == 1 - bridge.beta ? 1 : bridge.beta + rise;
  ensemble.gather(bridge.beta, ancestors);

  const std::int64_t dimension = ensemble.geometry().smooth;
  const std::int64_t period = dimension > kernels::max_dense_dimension ? 1 : 1 + dimension / dimensions_per_skipped_fit;
  if (dimension > 0 && !ensemble.has_fitted_base() && (bridge.stages % period == 0 || bridge.beta == 1)) {
    ensemble.set_metric(fit_metric(ensemble.coordinates(), ensemble.gradients(), Purpose::moving));
  }
  ++bridge.stages;
  bridge.mixing = rejuvenate(ensemble, bridge.beta, bridge.beta == 1 ? efforts.at_the_end : efforts.on_the_way,
                             bridge.tuning, moved);
  bridge.log_ratios = ensemble.marks(kernels::log_ratio_mark);
}

}  // namespace mote::inference
