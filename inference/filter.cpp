#include "inference/filter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "inference/counts.hpp"
#include "inference/journal/series.hpp"
#include "inference/progress.hpp"
#include "inference/smoother.hpp"
#include "inference/surprise.hpp"

namespace mote::inference {
namespace {

using kernels::Generation;
using kernels::Label;
using kernels::Stepper;
using kernels::Swarm;

constexpr std::int64_t steps_between_waits = kernels::noted_steps;
constexpr std::int64_t first_default_count = 10'000;
constexpr std::int64_t default_memory = std::int64_t{2} << 30;
constexpr std::int64_t max_records = 2'000'000;

// A value recorded while the variance of the log evidence was v short of its final size has about 1 / v ancestors.
// With fewer than the first number, paths are rewired if they can be. With fewer than the second, it is not trusted.
constexpr double ample_ancestors = 2500;
constexpr double least_ancestors = 50;
// The error of a rewired value is measured where it stands, and so holds with fewer.
constexpr double least_paths = 10;
// A draw that is never renewed is remembered for longer than clans last, once the variance has passed this.
constexpr double clan_lifetime = 0.05;
constexpr double doubtful_evidence_error = 1;

// Paths are rewired within independent islands, whose spread gives the errors.
constexpr std::int64_t smoothing_islands = 32;
constexpr std::int64_t smallest_island = 512;
constexpr std::int64_t largest_island = 4096;

// The weight of each of the older clans.
std::vector<kernels::Moments> clan_weights(Swarm& swarm, const Generation& previous, const double* weights) {
  return swarm.sum({.bounds = previous.lineage_data()->older.data(),
                    .values = weights,
                    .weights = weights,
                    .groups = swarm.clans()});
}

double total_of(const std::vector<kernels::Moments>& groups) {
  double total = 0;
  for (const kernels::Moments& group : groups) total += group.w;
  return total;
}

// One run with a given number of particles.
class Pass {
 public:
  Pass(Stepper& stepper, std::int64_t particles, const RunOptions& options, const Journal& journal)
      : stepper_(stepper),
        options_(options),
        journal_(journal),
        result_{.method = Method::filter,
                .device = stepper.device().kind(),
                .precision = options.precision,
                .particles = particles,
                .seed = options.seed.value_or(0),
                .pareto_k = -kernels::unbounded} {}

  // Throws for a fault. If every particle dies, `extinction` is set and the result is empty.
  Result run(const Census& census) {
    while (!run_forwards()) continue;
    const kernels::Island island = filtering_->current().island();
    steps = filtering_->steps();
    if (island.ess == 0) {
      extinction = filtering_->swarm().extinction(filtering_->previous(), filtering_->current());
      return result_;
    }
    variance_ = evidence_variance(filtering_->swarm(), filtering_->previous(), filtering_->current());
    result_.log_evidence = island.log_evidence;
    result_.log_evidence_se = std::sqrt(variance_);
    result_.ess = island.ess;
    collapsed = stepper_.structure().random && has_collapsed(island.least_ess, result_.particles);
    summarise_results();
    if (census) take_census(filtering_->swarm(), filtering_->current(), census);
    variances_.back() = variance_;
    const std::optional<Surprise> surprise = find_surprise(result_.weighings, variances_);
    if (surprise) result_.log_evidence_se = std::sqrt(variance_ + surprise->variance);
    if (collapsed) {
      blame(collapse_warning(island.least_ess, result_.particles), island.least_ess_step + 1);
    } else if (surprise && surprise->grave) {
      blame(surprise_warning(*surprise), surprise->step);
    }
    filtering_.reset();
    if (!recorded_.empty()) smooth_records();
    judge_ancestry();
    for (auto& [label, summary] : filtered_) {
      summary.name = stepper_.name_of(label);
      if (label.recorded) result_.filtered.push_back(std::move(summary));
    }
    report_values(stepper_, std::move(summaries_), options_, result_);
    return std::move(result_);
  }

  std::int64_t steps = 0;
  bool collapsed = false;
  std::optional<Error> extinction;

 private:
  // Returns false if the kernel had to be built again.
  bool run_forwards() {
    filtering_.reset();
    const std::string name = fmt::format("filter {}:", result_.particles);
    journal_.make_room(name);
    Filtering& filtering =
        filtering_.emplace(stepper_, Swarm::Shape{1, result_.particles}, result_.seed, options_.ess_threshold);
    filtered_.clear();
    recorded_.clear();
    result_.weighings.clear();
    variances_.clear();
    const bool records = stepper_.footprint().records > 0;
    const std::int64_t period =
        records || journal_.saves() || result_.device == DeviceKind::cpu ? 1 : steps_between_waits;
    Horizon horizon(stepper_, journal_, options_);
    const State state = [&](Archive& archive) {
      archive(filtering, horizon, result_.weighings, variances_, unrecorded_);
      archive.require(variances_.size() == result_.weighings.size() && std::ssize(variances_) == filtering.steps() &&
                      unrecorded_ >= 0 && unrecorded_ <= filtering.steps());
      transfer(archive, stepper_, filtered_);
      transfer(archive, stepper_, recorded_);
    };
    const std::string latest = name + " latest";
    const std::string anchor = name + " last row";
    std::int64_t kept = journal_.recall(latest, state) || journal_.recall(anchor, state) ? filtering.steps() : 0;
    while (!filtering.halted()) {
      if (filtering.steps() > 0) journal_.offer(latest, state, horizon.extent(filtering.steps()));
      std::int64_t step = filtering.steps();
      filtering.advance(period, options_);
      // What follows the filter needs its last two generations, which a resumed run makes again from the latest kept.
      if (filtering.halted() && filtering.steps() - kept > 2 + filtering.steps() / 8) journal_.keep(latest, state);
      horizon.pass(filtering.current());
      for (const kernels::StepNote& note : filtering.swarm().notes(step, filtering.steps())) {
        result_.weighings.push_back({++step, note.ess});
        variances_.push_back(note.variance);
      }
      if (options_.progress)
        options_.progress({Method::filter, fmt::format("{} particles, step {}", result_.particles, filtering.steps())});
      if (records && filtering.current().island().ess > 0) note_records(filtering);
      if (!horizon.reached() || filtering.halted()) continue;
      journal_.forget(name);
      journal_.keep(anchor, state, kept = filtering.steps());
    }
    if (!filtering.current().island().faulty) return true;
    filtering.swarm().resolve_fault(filtering.previous(), filtering.current());
    return false;
  }

  void note_records(Filtering& filtering) {
    const std::vector<kernels::Reported> records = filtering.swarm().records(filtering.current());
    if (records.empty()) return;
    if (recorded_.empty()) unrecorded_ = filtering.steps() - 1;
    const double variance = filtering.previous().ancestry().variance;
    const double log_evidence = filtering.current().island().log_evidence;
    for (auto& [label, summary] : filtered(filtering.swarm(), filtering.previous(), filtering.current(), records)) {
      recorded_.try_emplace(label, variance);
      summary.log_evidence = log_evidence;
      include(filtered_, label, std::move(summary));
    }
    if (std::ssize(recorded_) > max_records)
      throw Error(fmt::format("the model records more than {} values; follow it with --stream instead", max_records));
  }

  [[nodiscard]] std::int64_t draw_count() const {
    return draws_to_take(options_, std::ssize(recorded_) + stepper_.footprint().results);
  }

  // The last step has resampled, so its ancestors are equally weighted.
  void summarise_results() {
    Swarm& swarm = filtering_->swarm();
    const Generation& last = filtering_->current();
    const std::vector<std::int32_t> chosen = pick_paths(result_.particles, draw_count(), result_.seed);
    const kernels::Array<std::int32_t> picks(stepper_.device(), std::span(chosen));
    const kernels::Array<double> scratch(stepper_.device(), picks.size());
    const std::vector<kernels::Reported> results = swarm.results();
    for (auto& [label, summary] : filtered(swarm, filtering_->previous(), last, results)) {
      const auto row = std::ranges::lower_bound(results, label, {}, &kernels::Reported::label);
      summary.draws = draws_of(swarm, row->values, last.ancestors.data(), picks, scratch);
      include(summaries_, label, std::move(summary));
    }
  }

  // Names the observation of the last of so many steps.
  void blame(Diagnostic warning, std::int64_t count) {
    result_.reliable = false;
    result_.warnings.push_back(std::move(warning));
    filtering_->restart();
    filtering_->advance(count, options_);
    if (auto worst = filtering_->swarm().worst_observation(filtering_->previous(), filtering_->current()))
      result_.warnings.push_back(std::move(*worst));
  }

  std::optional<Summaries> smooth_in(Swarm::Shape shape) {
    Smoothing smoothing{.shape = shape,
                        .seed = result_.seed,
                        .threshold = options_.ess_threshold,
                        .steps = steps,
                        .unrecorded = unrecorded_,
                        .picks = pick_paths(shape.particles(), draw_count(), result_.seed),
                        .rewires = shape.islands > 1};
    for (std::int64_t i = 0; smoothing.rewires && i <= shape.islands; ++i)
      smoothing.groups.push_back(static_cast<std::int32_t>(i * shape.size));
    return smooth(stepper_, smoothing, options_, journal_);
  }

  void smooth_records() {
    const double oldest = std::ranges::min_element(recorded_, {}, &Ages::value_type::second)->second;
    const std::int64_t island =
        kernels::Device::padded(std::clamp(result_.particles / smoothing_islands, smallest_island, largest_island));
    std::optional<Summaries> smoothed;
    if ((variance_ - oldest) * ample_ancestors > 1 && !collapsed && !stepper_.structure().driven)
      smoothed = smooth_in({smoothing_islands, island});
    rewired_ = smoothed.has_value();
    if (!rewired_) smoothed = smooth_in({1, result_.particles});
    for (auto& [label, summary] : *smoothed) {
      // The filter's weights say more about a result than the paths do, but a draw is one whole path.
      if (recorded_.contains(label)) {
        summaries_[label] = std::move(summary);
      } else if (summaries_.contains(label)) {
        summaries_[label].draws = std::move(summary.draws);
      }
    }
  }

  // Clans do not reach back to the oldest records, and show too little of the error of those.
  void judge_ancestry() {
    std::vector<Label> thin;
    for (auto& [label, summary] : summaries_) {
      if (recorded_.contains(label) && !rewired_ && filtered_[label].sd > 0) {
        const double age = std::min(variance_ - recorded_[label], 1.0);
        if (2 * age > clan_lifetime) summary.mcse = std::max(summary.mcse, summary.sd * std::sqrt(age));
        if (age * least_ancestors > 1) thin.push_back(label);
      } else if (variance_ * least_ancestors > 1 &&
                 std::pow(summary.mcse / summary.sd, 2) *
                         (rewired_ && recorded_.contains(label) ? least_paths : least_ancestors) >
                     1 &&
                 summary.present >= deciding_presence) {
        thin.push_back(label);
      }
    }
    if (collapsed) return;
    if (has_forgotten(stepper_.structure(), variance_)) {
      result_.reliable = false;
      result_.warnings.push_back(forgetting_warning(stepper_.structure()));
    } else if (!thin.empty()) {
      const std::string others = thin.size() > 1 ? fmt::format(" and {} other values", thin.size() - 1) : "";
      distrust(fmt::format("too few ancestors are left for the posterior of `{}`{} to be reliable",
                           stepper_.name_of(thin[0]), others),
               "take more particles; a state that is drawn whole, as in `x ~ Normal(x, s)`, and reported with "
               "`record`, can also be smoothed backwards");
    }
    if (result_.log_evidence_se > doubtful_evidence_error) {
      warn(result_, fmt::format("with an error of {:.2g}, the log evidence is probably about {:.2g} too low",
                                result_.log_evidence_se, variance_ / 2));
    }
  }

  void distrust(std::string message, std::string remedy) {
    result_.reliable = false;
    warn(result_, std::move(message));
    result_.warnings.back().notes.push_back(std::move(remedy));
  }

  // For each record, the variance of the log evidence before it.
  using Ages = std::map<Label, double>;

  Stepper& stepper_;
  const RunOptions& options_;
  const Journal& journal_;
  Result result_;
  std::optional<Filtering> filtering_;
  Summaries summaries_;
  Summaries filtered_;
  Ages recorded_;
  // Of the log evidence, at each of the weighings.
  std::vector<double> variances_;
  std::int64_t unrecorded_ = 0;
  double variance_ = 0;
  bool rewired_ = false;
};

std::int64_t affordable(const Stepper& stepper, std::int64_t bytes) {
  const kernels::Footprint& footprint = stepper.footprint();
  return bytes / ((2 * (footprint.columns + footprint.records + 2) + footprint.results) * std::int64_t{sizeof(double)});
}

// Smoothing takes more memory than filtering, so where that may be short, a small filter first shows whether all the
// particles will be smoothed. Paths that can be rewired take few.
void require_room(Stepper& stepper, const RunOptions& options, const Journal& journal) {
  constexpr std::int64_t trial_count = 1024;
  constexpr std::int64_t steps_of_long_series = 100'000;
  constexpr double margin = 4;
  const DeviceKind device = stepper.device().kind();
  Smoothing smoothing{.shape = {1, options.particles}};
  const kernels::Demand forwards = demand_of(stepper, smoothing, journal);
  smoothing.steps = steps_of_long_series;
  if (stepper.footprint().records > 0 && options.particles > margin * trial_count &&
      !has_room(device, demand_of(stepper, smoothing, journal))) {
    Filtering trial(stepper, {1, trial_count}, options.seed.value_or(0), options.ess_threshold);
    smoothing.unrecorded = -1;
    while (!trial.halted()) {
      trial.advance(1, options);
      if (smoothing.unrecorded < 0 && !trial.swarm().records(trial.current()).empty())
        smoothing.unrecorded = trial.steps() - 1;
    }
    smoothing.steps = trial.steps();
    const double variance = trial.previous().ancestry().variance * trial_count / static_cast<double>(options.particles);
    const bool may_rewire = margin * variance * ample_ancestors > 1 && !stepper.structure().driven;
    if (smoothing.unrecorded >= 0 && (!may_rewire || !has_room(device, forwards)))
      kernels::require_room(device, demand_of(stepper, smoothing, journal));
  }
  kernels::require_room(device, forwards);
}

Result filter_until_precise(Stepper& stepper, const RunOptions& options, const Census& census, const Journal& journal) {
  constexpr std::int64_t fewest = 100;
  // More particles seldom mend a collapse that this many could not.
  constexpr std::int64_t hopeless_count = 1'000'000;
  std::int64_t particles = std::clamp(affordable(stepper, default_memory), fewest, first_default_count);
  const State count = [&](Archive& archive) {
    archive(particles);
    archive.require(particles > 0 && particles <= default_filter_cap);
  };
  journal.make_room("count");
  for (std::ignore = journal.recall("count", count);; journal.keep("count", count)) {
    Pass pass(stepper, particles, options, journal);
    Result result = pass.run(census);
    const bool lost = pass.extinction || pass.collapsed;
    const std::int64_t cap = std::min({lost ? hopeless_count : default_filter_cap, default_filter_work / pass.steps,
                                       affordable(stepper, default_memory)});
    const double missing = lost ? kernels::unbounded : std::max(shortfall_of(result), result.reliable ? 0.0 : 2.0);
    if (missing <= 1) return result;
    if (2 * particles > cap) {
      if (pass.extinction) throw Error(*pass.extinction);
      if (!lost) warn_of_cap(result, missing);
      return result;
    }
    particles = std::min(next_count(particles, missing, cap), cap);
    journal.forget(smoothing_entries);
  }
}

}  // namespace

Filtering::Filtering(Stepper& stepper, Swarm::Shape shape, std::uint64_t seed, double threshold)
    : swarm_(stepper, shape, seed, threshold), generations_{swarm_.generation(), swarm_.generation()} {}

void Filtering::restart() {
  swarm_.resume();
  swarm_.reset(generations_[0]);
  steps_ = 0;
  halted_ = false;
}

void Filtering::advance(std::int64_t count, const RunOptions& options) {
  while (count > 0 && !halted_) {
    for (std::int64_t i = 0; i < steps_between_waits && count > 0; ++i, ++steps_, --count) {
      heed_stop(options);
      swarm_.advance(current(), generations_[(steps_ + 1) % 2]);
    }
    if (const std::int64_t end = swarm_.halted(); end != 0) {
      halted_ = true;
      generations_[end % 2].steps = steps_ = end;
      generations_[(end + 1) % 2].steps = end - 1;
    }
  }
}

void Filtering::transfer(Archive& archive) {
  inference::transfer(archive, swarm_, generations_[(halted_ ? steps_ + 1 : steps_) % 2]);
  if (!archive.loads()) return;
  const std::int64_t steps = generations_[steps_ % 2].steps;
  if (steps % 2 != steps_ % 2) std::swap(generations_[0], generations_[1]);
  steps_ = steps;
}

void probe_for_endless_loops(Stepper& stepper, const RunOptions& options) {
  const std::array seeds{options.seed.value_or(0)};
  for (bool faulty = stepper.structure().may_run_away; faulty;) {
    Filtering few(stepper, {1, kernels::Device::padding()}, seeds[0], options.ess_threshold);
    few.swarm().assign(seeds, {});
    few.advance(std::numeric_limits<std::int64_t>::max(), options);
    faulty = few.current().island().faulty;
    if (faulty) few.swarm().resolve_fault(few.previous(), few.current());
  }
}

double evidence_variance(Swarm& swarm, const Generation& previous, const Generation& current) {
  if (swarm.clans() == 1) return swarm.stepper().structure().random ? kernels::unbounded : 0;
  const std::vector<kernels::Moments> clans = clan_weights(swarm, previous, swarm.weights(current).data());
  const double scale = static_cast<double>(swarm.shape().size) / total_of(clans);
  const double recent = kernels::variance_since(swarm.clans(), swarm.shape().size,
                                                [&](std::int64_t clan) { return clans[clan].w * scale; });
  return std::max(previous.ancestry().settled_variance + recent, 0.0);
}

std::vector<Labelled> filtered(Swarm& swarm, const Generation& previous, const Generation& current,
                               std::span<const kernels::Reported> values) {
  if (values.empty()) return {};
  const double* weights = swarm.weights(current).data();
  const double total = total_of(clan_weights(swarm, previous, weights));
  std::vector<Labelled> found;
  for (const kernels::Reported& value : values) {
    Summary summary = summarise_groups(swarm.sum({.bounds = previous.lineage_data()->older.data(),
                                                  .values = value.values,
                                                  .weights = weights,
                                                  .groups = swarm.clans()}),
                                       total);
    summary.q05 = summary.q50 = summary.q95 = std::numeric_limits<double>::quiet_NaN();
    if (summary.present > 0) found.push_back({value.label, std::move(summary)});
  }
  return found;
}

bool has_collapsed(double ess, std::int64_t particles) {
  constexpr double least_ess = 10;
  constexpr double enough_ess = 50;
  constexpr double least_share = 1e-3;
  return ess < std::clamp(least_share * static_cast<double>(particles), least_ess, enough_ess);
}

Diagnostic collapse_warning(double ess, std::int64_t particles) {
  return {
      .severity = Severity::warning,
      .message =
          fmt::format("too few particles carry the weight: in one step the effective sample size fell to {:.3g} of {}",
                      ess, particles),
      .notes = {"take more particles, allow for outliers with a heavier tail, or draw nearer to the data with `via`"}};
}

bool has_forgotten(const kernels::Structure& structure, double variance) {
  return (structure.driven || structure.remembers) && variance > clan_lifetime;
}

Diagnostic forgetting_warning(const kernels::Structure& structure) {
  return {.severity = Severity::warning,
          .message = "what is drawn before the series rests on too few ancestors, because resampling never renews it",
          .notes = {structure.parameters > 0 ? "use --method smc2, or take more particles" : "take more particles"}};
}

Result filter(Stepper& stepper, const RunOptions& options, const Census& census, const Journal& journal) {
  check_counts(options);
  if (options.particles == 0 && stepper.structure().random)
    return filter_until_precise(stepper, options, census, journal);
  if (options.particles > 0) require_room(stepper, options, journal);
  Pass pass(stepper, std::max<std::int64_t>(options.particles, 1), options, journal);
  Result result = pass.run(census);
  if (pass.extinction) throw Error(*pass.extinction);
  return result;
}

}  // namespace mote::inference
