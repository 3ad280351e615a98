#include "inference/nested/pmmh.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "inference/counts.hpp"
#include "inference/nested/smc2.hpp"
#include "inference/progress.hpp"

namespace mote::inference {
namespace {

constexpr std::int64_t warm_up = 20;
constexpr std::int64_t first_default_states = 5000;
constexpr std::int64_t max_states = 1'000'000'000;
// Each chain counts as its two halves, so that a drift shows as a disagreement.
constexpr std::int64_t halves = 2 * pmmh_chains;
constexpr double most_rhat = 1.05;
// The states that are kept are filtered once more, all together, to find what they report.
constexpr std::int64_t most_kept = 32'768;
constexpr std::int64_t least_kept = 8192;
constexpr std::int64_t most_kept_particles = std::int64_t{1} << 23;

class Chains {
 public:
  Chains(kernels::Stepper& stepper, ParameterSample pilot, const RunOptions& options)
      : stepper_(stepper),
        options_(options),
        pilot_(std::move(pilot)),
        generator_(~options.seed.value_or(0)),
        proposal_(pilot_.candidates, pilot_.scales, generator_),
        filters_(stepper, pmmh_chains, pilot_.inner_particles, options) {
    // The ancestors of candidates far apart differ most.
    for (std::int64_t i = 0; i < pmmh_chains; ++i)
      states_.push_back(pilot_.candidates[i * std::ssize(pilot_.candidates) / pmmh_chains]);
    std::array<MoveCounts, 2> trials;
    for (std::int64_t i = 0; i < warm_up; ++i) trials[i % 2].add(advance(i % 2 == 1));
    mostly_walks_ = trials[1].rate() > 2 * trials[0].rate();
  }

  [[nodiscard]] std::int64_t cost_of_state() const { return pilot_.inner_particles * pilot_.steps; }

  void extend(std::int64_t states) {
    constexpr std::int64_t period = 4;
    const std::int64_t room = std::clamp(most_kept_particles / pilot_.inner_particles, least_kept, most_kept);
    for (const std::int64_t end = (states + halves - 1) / halves * 2; iterations_ < end;) {
      moves_.add(advance((iterations_ % period == 0) != mostly_walks_));
      if (++iterations_ % thinning_ == 0) kept_.push_back(states_);
      if (std::ssize(kept_) * pmmh_chains > room) thin();
      report(options_, {Method::pmmh, fmt::format("{} chains of {} states", pmmh_chains, end),
                        static_cast<double>(iterations_) / static_cast<double>(end)});
    }
  }

  Result result() {
    Result result = result_from(pilot_, stepper_, options_);
    result.particles = iterations_ * pmmh_chains;
    const std::int64_t half = std::ssize(kept_) / 2;
    Candidates states;
    std::vector<std::int32_t> bounds{0};
    for (std::int64_t part = 0; part < halves; ++part) {
      for (std::int64_t i = 0; i < half; ++i) states.push_back(kept_[part % 2 * half + i][part / 2]);
      bounds.push_back(static_cast<std::int32_t>(states.size()));
    }
    report_candidates(stepper_, states, bounds, pilot_.steps, options_, result);
    judge_mixing(result);
    judge_faults(moves_, result);
    return result;
  }

 private:
  MoveCounts advance(bool walks) { return move(filters_, states_, proposal_, walks, pilot_.steps, 1, generator_); }

  void thin() {
    for (std::size_t i = 1; i < kept_.size(); i += 2) kept_[i / 2] = std::move(kept_[i]);
    kept_.resize(kept_.size() / 2);
    thinning_ *= 2;
  }

  // The mcse comes from the spread of the halves' means, and so gives the variance between them.
  void judge_mixing(Result& result) const {
    const Summary* worst = nullptr;
    result.ess = static_cast<double>(result.particles);
    for (Summary& summary : result.variables) {
      const double relative = summary.sd > 0 && std::isfinite(summary.sd) ? std::pow(summary.mcse / summary.sd, 2) : 0;
      summary.rhat = 1 / std::sqrt(std::max(1 - (halves - 1) * relative, 0.0));
      if (summary.present < deciding_presence) continue;
      result.ess = std::min(result.ess, 1 / relative);
      if (worst == nullptr || summary.rhat > worst->rhat) worst = &summary;
    }
    if (worst != nullptr && worst->rhat > most_rhat) {
      result.reliable = false;
      warn(result, fmt::format("the chains have not mixed: the R-hat of `{}` is {:.3g}, above {}, and {:.1f}% of moves "
                               "were accepted",
                               worst->name, worst->rhat, most_rhat, 100 * moves_.rate()));
    } else if (pilot_.stalled || moves_.accepted == 0) {
      result.reliable = false;
      warn(result, "the moves of the parameters stalled");
    }
  }

  kernels::Stepper& stepper_;
  const RunOptions& options_;
  ParameterSample pilot_;
  Generator generator_;
  Proposal proposal_;
  Filters filters_;
  bool mostly_walks_ = false;
  Candidates states_;
  std::int64_t iterations_ = 0;
  MoveCounts moves_;
  // The states after every `thinning_` iterations.
  std::vector<Candidates> kept_;
  std::int64_t thinning_ = 1;
};

}  // namespace

Result pmmh(kernels::Stepper& stepper, const RunOptions& options) {
  check_counts(options);
  if (options.particles > max_states)
    throw Error(fmt::format("the chains take at most {:.0e} states", static_cast<double>(max_states)));
  Chains chains(stepper, pilot_sample(stepper, options), options);
  const std::int64_t cap = std::min(default_pmmh_cap, default_pmmh_work / chains.cost_of_state());
  for (std::int64_t states = options.particles > 0 ? options.particles : first_default_states;;) {
    chains.extend(states);
    Result result = chains.result();
    // Longer chains do nothing for the evidence.
    const double missing = 1 / (result.ess * wanted_mcse_per_sd * wanted_mcse_per_sd);
    if (options.particles > 0 || missing <= 1) return result;
    if (states >= cap) {
      warn_of_cap(result, missing);
      return result;
    }
    states = std::min(next_count(states, missing, cap), cap);
  }
}

}  // namespace mote::inference
