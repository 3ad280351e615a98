#include "inference/nested/pmmh.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "inference/counts.hpp"
#include "inference/nested/smc2.hpp"
#include "inference/progress.hpp"
#include "inference/smoother.hpp"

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

constexpr const char* entry = "chains";

class Chains {
 public:
  Chains(kernels::Stepper& stepper, ParameterSample pilot, const RunOptions& options, const Journal& journal)
      : stepper_(stepper),
        options_(options),
        journal_(journal),
        pilot_(std::move(pilot)),
        generator_(~options.seed.value_or(0)),
        proposal_(pilot_.candidates, pilot_.scales, generator_),
        filters_(stepper, pmmh_chains, pilot_.inner_particles, options) {
    // The ancestors of candidates far apart differ most.
    for (std::int64_t i = 0; i < pmmh_chains; ++i)
      states_.push_back(pilot_.candidates[i * std::ssize(pilot_.candidates) / pmmh_chains]);
    for (std::ignore = journal.recall(entry, state_); warmed_ < warm_up; ++warmed_) {
      journal.offer(entry, state_);
      trials_[warmed_ % 2].add(advance(warmed_ % 2 == 1));
    }
  }

  // The states that the chains are to have, all together.
  std::int64_t wanted = 0;

  [[nodiscard]] std::int64_t cost_of_state() const { return pilot_.inner_particles * pilot_.steps; }

  void extend() {
    constexpr std::int64_t period = 4;
    const bool mostly_walks = trials_[1].rate() > 2 * trials_[0].rate();
    const std::int64_t room = std::clamp(most_kept_particles / pilot_.inner_particles, least_kept, most_kept);
    for (const std::int64_t end = (wanted + halves - 1) / halves * 2; iterations_ < end;) {
      journal_.offer(entry, state_);
      moves_.add(advance((iterations_ % period == 0) != mostly_walks));
      if (++iterations_ % thinning_ == 0) kept_.push_back(states_);
      if (std::ssize(kept_) * pmmh_chains > room) thin();
      report(options_, {Method::pmmh, fmt::format("{} chains of {} states", pmmh_chains, end),
                        static_cast<double>(iterations_) / static_cast<double>(end)});
    }
    journal_.keep(entry, state_);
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
    report_candidates(stepper_, states, bounds, pilot_.steps, options_, journal_, result);
    judge_mixing(result);
    judge_faults(moves_, result);
    return result;
  }

 private:
  MoveCounts advance(bool walks) { return move(filters_, states_, proposal_, walks, pilot_.steps, 1, generator_); }

  void transfer_state(Archive& archive) {
    archive(wanted, generator_, trials_, warmed_, states_, iterations_, moves_, kept_, thinning_);
    archive.require(all_within(std::array{wanted, warmed_, iterations_, thinning_}, 0, max_states) && thinning_ > 0 &&
                    std::ssize(kept_) == iterations_ / thinning_ && (thinning_ == 1 || kept_.size() > 1) &&
                    has_shape(states_, pmmh_chains, pilot_.scales.size()));
    for (const Candidates& states : kept_) archive.require(has_shape(states, pmmh_chains, pilot_.scales.size()));
  }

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
  const Journal& journal_;
  State state_ = [this](Archive& archive) { transfer_state(archive); };
  ParameterSample pilot_;
  Generator generator_;
  Proposal proposal_;
  Filters filters_;
  // Of the two proposals, during the warm-up.
  std::array<MoveCounts, 2> trials_;
  std::int64_t warmed_ = 0;
  Candidates states_;
  std::int64_t iterations_ = 0;
  MoveCounts moves_;
  // The states after every `thinning_` iterations.
  std::vector<Candidates> kept_;
  std::int64_t thinning_ = 1;
};

}  // namespace

Result pmmh(kernels::Stepper& stepper, const RunOptions& options, const Journal& journal) {
  check_counts(options);
  if (options.particles > max_states)
    throw Error(fmt::format("the chains take at most {:.0e} states", static_cast<double>(max_states)));
  Chains chains(stepper, pilot_sample(stepper, options, journal), options, journal);
  const std::int64_t cap = std::min(default_pmmh_cap, default_pmmh_work / chains.cost_of_state());
  if (chains.wanted == 0) chains.wanted = options.particles > 0 ? options.particles : first_default_states;
  for (;;) {
    chains.extend();
    Result result = chains.result();
    // Longer chains do nothing for the evidence.
    const double missing = 1 / (result.ess * wanted_mcse_per_sd * wanted_mcse_per_sd);
    if (options.particles > 0 || missing <= 1) return result;
    if (chains.wanted >= cap) {
      warn_of_cap(result, missing);
      return result;
    }
    chains.wanted = std::min(next_count(chains.wanted, missing, cap), cap);
    journal.forget(smoothing_entries);
  }
}

}  // namespace mote::inference
