#include "inference/nested/smc2.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "inference/counts.hpp"
#include "inference/journal/series.hpp"
#include "inference/progress.hpp"
#include "inference/smoother.hpp"

namespace mote::inference {
namespace {

using Vector = std::vector<double>;

constexpr std::int64_t pilot_count = 500;
constexpr std::int64_t most_clans = 64;
constexpr double least_ess_share = 0.5;
constexpr double least_ess = 10;
constexpr int most_parts = 200;

// The filters grow if moves are seldom accepted and the variance of their log likelihoods is above the limit.
// About 1 is best (Doucet, Pitt, Deligiannidis and Kohn, 2015).
constexpr double doubtful_rate = 0.3;
constexpr double most_noise = 2;
constexpr double wanted_noise = 1.2;
constexpr std::int64_t noise_probes = 250;
constexpr std::int64_t most_inner_particles = 1 << 14;

// Moves go on until each coordinate is this little correlated with where it started.
constexpr double wanted_correlation = 0.35;
constexpr double stalled_correlation = 0.8;
constexpr int most_rounds = 40;

struct Weights {
  Vector relative;
  double log_mean = 0;
  double ess = 0;
};

Weights exponentiated(Vector log_weights) {
  const double top = std::ranges::max(log_weights);
  double sum = 0;
  double squares = 0;
  for (double& weight : log_weights) {
    weight = std::exp(weight - top);
    sum += weight;
    squares += weight * weight;
  }
  const double log_mean = top + std::log(sum / static_cast<double>(log_weights.size()));
  return {std::move(log_weights), log_mean, sum * sum / squares};
}

// The rounds of moves after one resampling.
struct Rounds {
  Proposal proposal;
  std::vector<Vector> start;
  // Which of the two proposals is taken depends on how often each has been accepted. A walk goes less far.
  std::array<double, 2> merits{1, 0.2};
  double correlation = 1;
  int taken = 0;
};

// One pass over the series, with filters of one size.
class Pass {
 public:
  Pass(kernels::Stepper& stepper, std::int64_t count, std::int64_t inner_particles, const RunOptions& options,
       const Journal& journal, std::string name)
      : stepper_(stepper),
        options_(options),
        journal_(journal),
        name_(std::move(name)),
        horizon_(stepper, journal, options),
        generator_(options.seed.value_or(0) + count * inner_particles),
        filters_(stepper, count, inner_particles, options),
        log_weights_(count),
        sample_{
            .candidates = filters_.start(generator_), .scales = filters_.scales(), .inner_particles = inner_particles} {
    const std::int64_t clans = std::min(count, most_clans);
    for (std::int64_t clan = 0; clan <= clans; ++clan)
      sample_.clans.push_back(kernels::founding_bound(clan, clans, count));
  }

  // Nothing if the filters must be larger, by the factor `growth`.
  std::optional<ParameterSample> run() {
    bool complete = false;
    const State outcome = [&](Archive& archive) {
      archive(complete, growth);
      archive.require(complete || (growth == 2 || growth == 4));
      if (complete) transfer_sample(archive);
    };
    if (!journal_.recall(name_ + " done", outcome)) {
      complete = take_steps();
      const std::int64_t extent = horizon_.extent(sample_.steps);
      journal_.forget(extent == all_steps ? name_ + " latest" : name_);
      journal_.keep(name_ + " done", outcome, extent);
    }
    return complete ? std::optional(std::move(sample_)) : std::nullopt;
  }

  // Off once a pilot has chosen the size.
  bool adapts = true;
  std::int64_t growth = 1;

 private:
  // Returns false if the filters must be larger.
  bool take_steps() {
    if (journal_.recall(name_ + " latest", state_) || journal_.recall(name_ + " last row", state_)) {
      Candidates again = sample_.candidates;
      filters_.score(again, sample_.steps);
    } else {
      horizon_.pass(filters_.current());
    }
    for (;; filters_.step(sample_.candidates), horizon_.pass(filters_.current())) {
      sample_.steps = filters_.steps();
      const bool last = filters_.finished();
      report(options_, {options_.method, fmt::format("{} filters of {} particles, step {}", log_weights_.size(),
                                                     filters_.particles(), sample_.steps)});
      if (horizon_.reached()) {
        journal_.forget(name_);
        journal_.keep(name_ + " last row", state_, sample_.steps);
      }
      offer();
      if (!absorb_step(last)) return false;
      if (last) return true;
    }
  }

  void offer() const {
    if (journal_.due()) journal_.offer(name_ + " latest", state_, horizon_.extent(sample_.steps));
  }

  void transfer_sample(Archive& archive) {
    auto& [candidates, clans, scales, inner_particles, steps, log_evidence, log_evidence_se, ess, least_ess_seen,
           weighings, moves, stalled] = sample_;
    archive(candidates, clans, steps, log_evidence, log_evidence_se, ess, least_ess_seen, weighings, moves, stalled);
    archive.require(has_shape(candidates, log_weights_.size(), scales.size()) &&
                    are_bounds(clans, std::ssize(candidates)) && steps > 0 && steps <= std::ssize(weighings) + 1);
  }

  // The filters are left out, since the candidates' seeds give them again.
  void transfer_state(Archive& archive) {
    transfer_sample(archive);
    archive.numbers(std::span(log_weights_));
    bool moving = rounds_.has_value();
    archive(generator_, horizon_, parts_, power_, moving);
    archive.require(parts_ >= 0 && parts_ <= most_parts && power_ >= 0 && power_ <= 1);
    if (archive.loads()) archive.require(exponentiated(raised(1)).ess > 0);
    if (!moving) return;
    auto& [proposal, start, merits, correlation, taken] = rounds_ ? *rounds_ : rounds_.emplace();
    proposal.transfer(archive, sample_.scales);
    archive(start, merits, correlation, taken);
    archive.require(start.size() == log_weights_.size() && taken >= 0);
    for (const Vector& point : start) archive.require(point.size() == proposal.dimensions());
  }

  // The log weights once the power of the last step's likelihood has risen by so much.
  [[nodiscard]] Vector raised(double rise) const {
    Vector raised = log_weights_;
    for (std::size_t i = 0; i < raised.size(); ++i) {
      const Candidate& candidate = sample_.candidates[i];
      const double gain = candidate.log_likelihood - candidate.earlier_log_likelihood;
      raised[i] += std::isfinite(gain) ? rise * gain : -kernels::unbounded;
    }
    return raised;
  }

  // The largest rise, up to `room`, that leaves enough of the effective size. Deaths may leave less at any rise.
  [[nodiscard]] double next_rise(double room) const {
    const double wanted = least_ess_share * static_cast<double>(log_weights_.size());
    if (exponentiated(raised(room)).ess >= wanted) return room;
    // A likelihood may be steeper than the prior by any factor, so the search is over the exponent.
    constexpr int halvings = 24;
    double low = -700;
    double high = 0;
    for (int i = 0; i < halvings; ++i) {
      const double middle = (low + high) / 2;
      (exponentiated(raised(room * std::exp(middle))).ess >= wanted ? low : high) = middle;
    }
    return room * std::exp(high);
  }

  bool absorb_step(bool last) {
    bool moved = false;
    while (power_ < 1 || rounds_) {
      if (!rounds_) {
        const double rise = ++parts_ < most_parts ? next_rise(1 - power_) : 1 - power_;
        power_ = rise == 1 - power_ ? 1 : power_ + rise;
        log_weights_ = raised(rise);
        if (parts_ == 1) sample_.weighings.push_back({sample_.steps, exponentiated(log_weights_).ess});
        if (power_ == 1 && !last && parts_ < most_parts) break;
        resample();
        Rounds& rounds = rounds_.emplace(Rounds{.proposal = Proposal(sample_.candidates, sample_.scales, generator_)});
        rounds.start = standardised(rounds.proposal);
      }
      if (!rejuvenate(*rounds_)) return false;
      rounds_.reset();
      moved = true;
    }
    parts_ = 0;
    power_ = 0;
    if (moved && !last) filters_.score(sample_.candidates, sample_.steps);
    return true;
  }

  // Systematic, and in order, so that each clan stays a range.
  void resample() {
    const Weights weights = exponentiated(log_weights_);
    const auto count = std::ssize(log_weights_);
    Vector cumulative(count + 1);
    std::partial_sum(weights.relative.begin(), weights.relative.end(), cumulative.begin() + 1);
    std::vector<std::int32_t>& clans = sample_.clans;
    sample_.log_evidence += weights.log_mean;
    sample_.log_evidence_se = std::sqrt(kernels::variance_since(std::ssize(clans) - 1, count, [&](std::int64_t clan) {
      return (cumulative[clans[clan + 1]] - cumulative[clans[clan]]) * (count / cumulative.back());
    }));
    sample_.ess = weights.ess;
    sample_.least_ess = std::min(sample_.least_ess, weights.ess);

    const double offset = std::uniform_real_distribution(0.0, 1 - 1e-6)(generator_);
    const auto first_child = [&](std::int64_t parent) {
      return static_cast<std::int32_t>(std::ceil(cumulative[parent] / cumulative.back() * count - offset));
    };
    Candidates children;
    for (std::int64_t parent = 0; parent < count; ++parent)
      children.resize(first_child(parent + 1), sample_.candidates[parent]);
    for (std::int32_t& bound : clans) bound = first_child(bound);
    sample_.candidates = std::move(children);
    std::ranges::fill(log_weights_, 0);
  }

  // Returns false if the filters must be larger.
  bool rejuvenate(Rounds& rounds) {
    auto& [proposal, start, merits, correlation, round] = rounds;
    for (; round < most_rounds && correlation > wanted_correlation; ++round) {
      offer();
      const bool walks = merits[1] > merits[0] || round % 4 == 3;
      const MoveCounts counts = move(filters_, sample_.candidates, proposal, walks, sample_.steps, power_, generator_);
      sample_.moves.add(counts);
      merits[static_cast<int>(walks)] = counts.rate() / (walks ? 2 : 1);
      if (round == 0 && counts.rate() < doubtful_rate && adapts && is_too_noisy(power_)) return false;
      correlation = correlation_of(start, standardised(proposal));
    }
    sample_.stalled |= correlation > stalled_correlation;
    return true;
  }

  std::vector<Vector> standardised(const Proposal& proposal) {
    std::vector<Vector> points;
    for (const Candidate& candidate : sample_.candidates)
      points.push_back(proposal.standardised(candidate, generator_));
    return points;
  }

  // The largest over the coordinates, each of which has variance 1.
  static double correlation_of(const std::vector<Vector>& start, const std::vector<Vector>& now) {
    double largest = 0;
    for (std::size_t d = 0; d < start[0].size(); ++d) {
      double squares = 0;
      for (std::size_t i = 0; i < start.size(); ++i) squares += std::pow(now[i][d] - start[i][d], 2);
      largest = std::max(largest, 1 - squares / static_cast<double>(2 * start.size()));
    }
    return largest;
  }

  // Scores some values twice with new seeds. The median passes over the few that no filter can follow.
  bool is_too_noisy(double power) {
    if (filters_.particles() >= most_inner_particles) return false;
    const std::int64_t count = std::min(std::ssize(log_weights_), noise_probes);
    Filters probes(stepper_, count, filters_.particles(), options_);
    std::array<Candidates, 2> twins;
    for (Candidates& twin : twins) {
      for (std::int64_t i = 0; i < count; ++i)
        twin.push_back(
            {.values = sample_.candidates[i * std::ssize(log_weights_) / count].values, .seed = generator_()});
      probes.score(twin, sample_.steps);
    }
    Vector gaps;
    for (std::size_t i = 0; i < twins[0].size(); ++i) {
      const double gap = std::abs(twins[0][i].log_target(power) - twins[1][i].log_target(power));
      gaps.push_back(std::isnan(gap) ? kernels::unbounded : gap);
    }
    const auto middle = gaps.begin() + std::ssize(gaps) / 2;
    std::ranges::nth_element(gaps, middle);
    constexpr double median_square = 2 * 0.4549;
    const double noise = *middle * *middle / median_square;
    constexpr double most_growth = 4;
    growth = std::bit_ceil(static_cast<std::uint32_t>(std::ceil(std::min(noise / wanted_noise, most_growth))));
    return noise > most_noise;
  }

  kernels::Stepper& stepper_;
  const RunOptions& options_;
  const Journal& journal_;
  std::string name_;
  State state_ = [this](Archive& archive) { transfer_state(archive); };
  Horizon horizon_;
  Generator generator_;
  Filters filters_;
  Vector log_weights_;
  ParameterSample sample_;
  // The latest step has been taken in so many parts so far, and up to this power.
  int parts_ = 0;
  double power_ = 0;
  std::optional<Rounds> rounds_;
};

Result result_of(kernels::Stepper& stepper, const ParameterSample& sample, const RunOptions& options,
                 const Journal& journal) {
  Result result = result_from(sample, stepper, options);
  result.weighings = sample.weighings;
  report_candidates(stepper, sample.candidates, sample.clans, sample.steps, options, journal, result);
  judge_faults(sample.moves, result);
  const auto distrust = [&](std::string message) {
    result.reliable = false;
    warn(result, std::move(message));
  };
  if (sample.least_ess < least_ess) {
    distrust(fmt::format("too few parameter values carry the weight: their effective sample size fell to {:.3g} of {}",
                         sample.least_ess, result.particles));
  }
  if (sample.stalled) {
    distrust(fmt::format("the moves of the parameters stalled, with filters of {} particles", sample.inner_particles));
  }
  constexpr double most_evidence_error = 0.5;
  if (result.log_evidence_se > most_evidence_error)
    distrust("the parameters descend from too few ancestors for the errors to be known; take more particles");
  return result;
}

}  // namespace

ParameterSample sample_parameters(kernels::Stepper& stepper, std::int64_t count, std::int64_t inner_particles,
                                  const RunOptions& options, const Journal& journal) {
  if (stepper.structure().parameters == 0) {
    throw Error(
        "this method needs parameters that are drawn before a loop and used in it, and the model has none; "
        "use --method filter or --method temper");
  }
  const bool piloted = inner_particles > 0;
  for (inner_particles = std::max(inner_particles, kernels::Device::padding());;) {
    try {
      const std::string name = fmt::format("smc2 {} x {}{}:", count, inner_particles, piloted ? "" : " or more");
      journal.make_room(name);
      Pass pass(stepper, count, inner_particles, options, journal, name);
      pass.adapts = !piloted;
      if (std::optional<ParameterSample> sample = pass.run()) return std::move(*sample);
      inner_particles = std::min(inner_particles * pass.growth, most_inner_particles);
    } catch (const Rebuilt&) {
      continue;
    }
  }
}

ParameterSample pilot_sample(kernels::Stepper& stepper, const RunOptions& options, const Journal& journal) {
  return sample_parameters(stepper, pilot_count, 0, options, journal);
}

Result result_from(const ParameterSample& sample, const kernels::Stepper& stepper, const RunOptions& options) {
  return {.method = options.method,
          .device = stepper.device().kind(),
          .precision = options.precision,
          .particles = std::ssize(sample.candidates),
          .seed = options.seed.value_or(0),
          .log_evidence = sample.log_evidence,
          .log_evidence_se = sample.log_evidence_se,
          .ess = sample.ess,
          .pareto_k = -kernels::unbounded,
          .inner_particles = sample.inner_particles};
}

Result smc2(kernels::Stepper& stepper, const RunOptions& options, const Journal& journal) {
  check_counts(options);
  if (options.particles > 0) {
    const bool worth_a_pilot = options.particles > 4 * pilot_count;
    const ParameterSample pilot = worth_a_pilot ? pilot_sample(stepper, options, journal) : ParameterSample();
    const std::int64_t inner = pilot.inner_particles;
    if (worth_a_pilot) {
      const Smoothing report = smoothing_of(stepper, {options.particles, inner}, pilot.steps);
      require_room(stepper.device().kind(), demand_of(stepper, report, {}));
    }
    return result_of(stepper, sample_parameters(stepper, options.particles, inner, options, journal), options, journal);
  }
  std::int64_t count = pilot_count;
  std::int64_t inner = 0;
  const State counts = [&](Archive& archive) {
    archive(count, inner);
    archive.require(count > 0 && count <= 2 * default_smc2_cap && inner <= most_inner_particles &&
                    std::has_single_bit(static_cast<std::uint64_t>(inner)));
  };
  journal.make_room("count");
  for (std::ignore = journal.recall("count", counts);; journal.keep("count", counts)) {
    const ParameterSample sample = sample_parameters(stepper, count, inner, options, journal);
    Result result = result_of(stepper, sample, options, journal);
    const double missing = shortfall_of(result);
    if (missing <= 1) return result;
    const std::int64_t cap = std::min(default_smc2_cap, default_smc2_work / (sample.inner_particles * sample.steps));
    if (2 * result.particles > cap || sample.stalled) {
      if (!sample.stalled) warn_of_cap(result, missing);
      return result;
    }
    // The shortfall is itself rough, and a run that misses is wasted.
    const double wanted = std::min(1.5 * missing * static_cast<double>(result.particles), static_cast<double>(cap));
    count = static_cast<std::int64_t>(wanted / pilot_count + 1) * pilot_count;
    inner = sample.inner_particles;
    journal.forget(smoothing_entries);
  }
}

}  // namespace mote::inference
