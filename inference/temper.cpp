#include "inference/temper.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "inference/counts.hpp"
#include "inference/progress.hpp"
#include "inference/tempering/findings.hpp"
#include "inference/tempering/survey.hpp"
#include "kernels/population/sums.hpp"

namespace mote::inference {
namespace {

using kernels::Device;

constexpr Efforts pilot_efforts{.on_the_way = {.distance = 0.6, .most_moves = 4, .most_steps = 24},
                                .at_the_end = {.distance = 0.85, .most_moves = 12, .most_steps = 128}};
constexpr Efforts full_efforts{.on_the_way = {.distance = 0.75, .most_moves = 16, .most_steps = 96},
                               .at_the_end = {.distance = 0.9, .most_moves = 48, .most_steps = 256}};

constexpr std::int64_t least_pilot = 512;
constexpr std::int64_t pilot_per_dimension = 3;
constexpr int most_settling_stages = 40;
constexpr double tolerable_divergence = 0.003;
constexpr int most_halvings = 6;
// Particles take a while to reach the part of a neck that a halving has opened, and to diverge at its end.
constexpr double calm_divergence = 0.0015;
constexpr int calm_stages = 2;

constexpr std::int64_t least_default_count = 4096;
// What one stage adds to the relative variance of the evidence, times the count, with a margin.
constexpr double variance_per_stage = 1.4;
// Without an evidence to report, this much error in it still leaves enough lineages to judge the other errors.
constexpr double wanted_lineage_error = 0.15;
// The default count grows no further once particles times runs of the model times its size would pass this.
constexpr double work_budget = 5e10;
constexpr double least_model_size = 50;
// A search for modes on a mere hint is held to this, in the same measure but with a size for each iteration of a loop.
constexpr double search_budget = 5e8;
constexpr double iteration_size = 10;
constexpr double most_searchers = 1 << 16;
// A survey runs the model once for each draw, and so may take more of them.
constexpr double survey_budget = 5e6;
constexpr double least_survey = 1 << 14;
// In nats from the prior to the posterior. Beyond this, no draw would rival the pilot's fit.
constexpr double most_surveyed_information = 15;
constexpr std::int64_t growth_after_extinction = 16;

// A Student t in the smooth coordinates.
struct Base {
  Metric metric;
  std::int64_t freedom = 0;
  double log_normaliser = 0;

  void transfer(Archive& archive) { archive(metric.values, metric.log_determinant, freedom, log_normaliser); }
};

// In many dimensions, few degrees of freedom would put most draws at the wrong radius.
std::int64_t freedom_in(std::int64_t dimension) { return 6 + 2 * (dimension / 4); }

// The ensemble is at the posterior.
Base fit_base(Ensemble& ensemble) {
  ensemble.gather(1);
  const std::int64_t dimension = ensemble.geometry().smooth;
  Base base{fit_metric(ensemble.coordinates(), ensemble.gradients(), Purpose::covering), freedom_in(dimension)};
  const double half = static_cast<double>(dimension) / 2;
  const auto freedom = static_cast<double>(base.freedom);
  int sign = 0;
  base.log_normaliser = lgamma_r(freedom / 2, &sign) - lgamma_r(freedom / 2 + half, &sign) +
                        half * std::log(freedom * std::numbers::pi) + base.metric.log_determinant;
  return base;
}

struct Spread {
  double mean = 0;
  double sd = 0;
};

Spread spread_of(const std::vector<double>& values) {
  Spread spread;
  const auto count = static_cast<double>(values.size());
  for (const double value : values) spread.mean += value / count;
  for (const double value : values) spread.sd += (value - spread.mean) * (value - spread.mean) / count;
  spread.sd = std::sqrt(spread.sd);
  return spread;
}

class Tempering {
 public:
  Tempering(kernels::Mover& mover, Device& device, const RunOptions& options, const Journal& journal)
      : mover_(mover),
        device_(device),
        options_(options),
        journal_(journal),
        geometry_(mover.geometry()),
        most_(Ensemble::most_particles(geometry_)) {
    if (least_pilot > most_) {
      throw Error(fmt::format("with {} latent values, tempering has room for {} particles, but needs {}",
                              geometry_.coordinates, most_, least_pilot));
    }
    require_room(options.particles);
    most_ = std::min(most_, default_tempered_cap);
  }

  Result run(const Census& census) {
    const bool chosen = options_.particles == 0;
    std::int64_t count = std::min(least_default_count, most_);
    const State plan = [&](Archive& archive) { transfer_plan(archive, count); };
    if (!journal_.recall("plan", plan)) {
      if (chosen || can_fit()) count = std::max(count, run_pilot());
      if (!chosen) count = options_.particles;
    }
    for (;;) {
      journal_.forget(entry(""));
      journal_.keep("plan", plan);
      require_room(count);
      Ensemble ensemble(mover_, device_, options_, count, ensembles_++);
      Bridge bridge = start(ensemble);
      if (!cross(bridge, ensemble, full_efforts, fmt::format("{} particles", count))) {
        if (!base_ && (!chosen || count >= most_)) throw ensemble.extinction();
        if (!base_) count = std::min(count * growth_after_extinction, most_);
        base_.reset();
        continue;
      }
      if (base_ && diverges(bridge) && !geometry_.improper) {
        base_.reset();
        if (chosen) count = std::max(count, count_from_prior_);
        continue;
      }
      const double lineage_shortfall =
          chosen ? bridge.evidence_variance / (wanted_lineage_error * wanted_lineage_error) : 0;
      const bool has_necks = geometry_.improper && !wanders_ && lineage_shortfall <= 1 && diverges(bridge);
      const std::vector<Summary> outside = has_necks ? enter_necks(bridge, ensemble) : std::vector<Summary>();
      Result result = result_of(bridge, ensemble, census);
      const double missing = chosen ? std::max(shortfall_of(result), lineage_shortfall) : 0;
      const std::int64_t next = affordable(1.3 * missing * static_cast<double>(count), ensemble);
      if (wanders_) {
        result.reliable = false;
        warn(result, "the pilot's particles never stopped spreading, so the posterior may be improper");
      } else if (missing > 1 && static_cast<double>(next) >= std::min(missing, 2.0) * static_cast<double>(count)) {
        if (base_) base_ = fit_base(ensemble);
        count = next;
        continue;
      }
      if (missing > 1 && !wanders_) warn_of_cap(result, missing);
      judge(result, bridge, ensemble);
      judge_necks(result, outside);
      return result;
    }
  }

 private:
  [[nodiscard]] bool can_fit() const {
    return geometry_.smooth > 0 && geometry_.smooth == geometry_.coordinates &&
           (geometry_.improper || !geometry_.jumps);
  }

  void require_room(std::int64_t count) const {
    kernels::Demand demand = Ensemble::demand(mover_, count);
    if (journal_.saves()) demand.host_bytes += static_cast<double>(sizeof(double) * (geometry_.coordinates + 2));
    kernels::require_room(device_.kind(), demand);
  }

  // All that one ensemble leaves to the next.
  void transfer_plan(Archive& archive, std::int64_t& count) {
    archive(count, count_from_prior_, wanders_, ensembles_, base_);
    archive.require(count > 0 && std::max(count, count_from_prior_) <= std::max(most_, options_.particles) &&
                    ensembles_ >= 0 && ensembles_ < INT16_MAX);
    archive.require(!base_ || (can_fit() && base_->freedom == freedom_in(geometry_.smooth) &&
                               std::ssize(base_->metric.values) == metric_size(geometry_.smooth)));
  }

  // The name of an entry about the latest ensemble.
  [[nodiscard]] std::string entry(std::string_view part) const {
    return fmt::format("ensemble {}: {}", ensembles_, part);
  }

  // Calls `stage` until it returns false. What it carries besides the bridge and the ensemble is in `more`.
  template <class... More>
  void take_stages(std::string_view part, Bridge& bridge, Ensemble& ensemble, const std::function<bool()>& stage,
                   More&... more) const {
    bool goes_on = true;
    const State state = [&](Archive& archive) {
      transfer(archive, bridge, ensemble);
      archive(goes_on, more...);
    };
    for (std::ignore = journal_.recall(entry(part), state); goes_on; goes_on = stage())
      journal_.offer(entry(part), state);
    journal_.keep(entry(part), state);
  }

  Bridge start(Ensemble& ensemble) const {
    if (base_) ensemble.set_metric(base_->metric, base_->freedom);
    Bridge bridge = start_bridge(ensemble);
    if (base_) bridge.log_evidence = base_->log_normaliser;
    return bridge;
  }

  void step(Bridge& bridge, Ensemble& ensemble, const Efforts& efforts, const std::string& name) const {
    advance(bridge, ensemble, efforts, [&] {
      report(options_, {Method::temper, fmt::format("tempering, {}, stage {}", name, bridge.stages), bridge.beta});
    });
  }

  // False if every particle dies.
  bool cross(Bridge& bridge, Ensemble& ensemble, const Efforts& efforts, const std::string& name) const {
    take_stages("crossing", bridge, ensemble, [&] {
      if (bridge.beta == 1 || bridge.extinct()) return false;
      step(bridge, ensemble, efforts, name);
      return true;
    });
    return !bridge.extinct();
  }

  // A hasty pilot, or one that started far off, can still be on its way when beta reaches 1. False if it never arrives.
  bool settle(Bridge& bridge, Ensemble& ensemble) const {
    constexpr double calm = 0.25;
    const auto volume = [&] { return fit_base(ensemble).metric.log_determinant; };
    double last_volume = volume();
    std::uint8_t stages = 0;
    bool settled = false;
    const auto stage = [&] {
      const Spread before = spread_of(bridge.log_ratios);
      step(bridge, ensemble, pilot_efforts, "pilot");
      const Spread after = spread_of(bridge.log_ratios);
      const double next_volume = volume();
      const double growth = next_volume - std::exchange(last_volume, next_volume);
      settled = std::abs(after.mean - before.mean) <= calm * after.sd &&
                std::abs(growth) < calm * std::sqrt(static_cast<double>(geometry_.smooth));
      return !settled && ++stages < most_settling_stages;
    };
    take_stages("settling", bridge, ensemble, stage, last_volume, stages, settled);
    return settled;
  }

  // A base leaves out the neck of a funnel, which the prior would have filled. Its weights cannot show that, but
  // trajectories that diverge at its mouth do.
  [[nodiscard]] bool diverges(const Bridge& bridge) const {
    return !geometry_.jumps && bridge.mixing.divergent > tolerable_divergence;
  }

  // Carrying moves fill the necks that they can. Each halving of the step opens more of any other, and the moves that
  // follow fill part of it. If it came to that, returns the values as they were before.
  std::vector<Summary> enter_necks(Bridge& bridge, Ensemble& ensemble) const {
    const auto carry = [&] {
      step(bridge, ensemble, full_efforts, "necks");
      return false;
    };
    if (geometry_.leaders > 0) take_stages("carrying", bridge, ensemble, carry);
    if (bridge.mixing.blocked <= tolerable_divergence) return {};
    Result before;
    describe_posterior(before, bridge, ensemble.report(), mover_.columns(), 0);
    std::uint8_t halvings = 0;
    std::uint8_t calm = 0;
    const auto stage = [&] {
      if (calm == 0) {
        bridge.tuning.largest_step = bridge.tuning.step_size /= 2;
        bridge.tuning.steps *= 2;
        ++halvings;
      }
      step(bridge, ensemble, full_efforts, "shorter steps");
      calm = bridge.mixing.blocked > calm_divergence ? 0 : calm + 1;
      return calm == 0 ? halvings < most_halvings : calm < calm_stages;
    };
    take_stages("entering necks", bridge, ensemble, stage, halvings, calm);
    return std::move(before.variables);
  }

  // From both ends: how unevenly the posterior's particles weigh against the base, and how far the first stage gets.
  static double stages_from(const Base& base, Ensemble& ensemble) {
    ensemble.set_metric(base.metric, base.freedom);
    ensemble.gather(1);
    const double at_end = spread_of(ensemble.marks(kernels::log_ratio_mark)).sd / std::sqrt(std::numbers::ln2);
    const Bridge bridge = start_bridge(ensemble);
    return bridge.extinct() ? kernels::unbounded : std::max(at_end, 1 - std::log2(bridge.next_rise()));
  }

  // Chooses the base, and returns the count that the evidence should need.
  std::int64_t run_pilot() {
    const std::int64_t dense = geometry_.smooth <= kernels::max_dense_dimension ? geometry_.smooth : 0;
    Ensemble ensemble(mover_, device_, options_, std::max(least_pilot, Device::padded(pilot_per_dimension * dense)),
                      ensembles_++);
    Bridge bridge = start_bridge(ensemble);
    const double iterations = ensemble.mean_mark(kernels::iterations_mark);
    if (!cross(bridge, ensemble, pilot_efforts, "pilot")) return 0;
    const double stages = bridge.stages;
    count_from_prior_ = count_for(stages, ensemble);
    if (const std::int64_t searchers = searchers_for_modes(bridge, ensemble, iterations); searchers > 0)
      return searchers;
    if (!can_fit()) return count_from_prior_;
    wanders_ = !settle(bridge, ensemble) && geometry_.improper;
    Base base = fit_base(ensemble);
    const double fitted_stages = stages_from(base, ensemble);
    if (!geometry_.improper && 2 * fitted_stages > stages) return count_from_prior_;
    base_ = std::move(base);
    return count_for(std::min(stages, fitted_stages), ensemble);
  }

  // A base that is fitted to the pilot would leave out a mode that the pilot has missed. So if there are signs of one,
  // many particles go all the way from the prior. Returns their number, or 0.
  std::int64_t searchers_for_modes(const Bridge& bridge, const Ensemble& pilot, double iterations) {
    if (geometry_.improper) return 0;
    const double size = model_size() + iteration_size * (iterations + static_cast<double>(geometry_.coordinates));
    const std::int64_t cheap =
        affordable(std::min(most_searchers, search_budget / (size * static_cast<double>(pilot.evaluations()))), pilot);
    const Known known = known_from(bridge, pilot);
    if (cheap >= std::max(count_from_prior_, least_default_count)) {
      Ensemble survey(mover_, device_, options_, cheap, ensembles_++);
      if (finds_other_slope(known, survey)) return cheap;
    }
    if (spread_of(bridge.log_ratios).mean - bridge.log_evidence > most_surveyed_information) return 0;
    const std::int64_t draws = std::llround(std::clamp(survey_budget / size, least_survey, most_searchers));
    Ensemble survey(mover_, device_, options_, std::min(draws, most_), ensembles_++);
    // Enough that the mode is hit again.
    constexpr double margin = 4;
    return finds_better_fit(known, survey) ? affordable(margin * static_cast<double>(survey.count()), pilot) : 0;
  }

  [[nodiscard]] std::int64_t count_for(double stages, const Ensemble& pilot) const {
    const double error = geometry_.has_evidence ? wanted_evidence_error : wanted_lineage_error;
    return affordable(stages * variance_per_stage / (error * error), pilot);
  }

  [[nodiscard]] double model_size() const {
    return least_model_size + static_cast<double>(geometry_.coordinates + geometry_.data_values);
  }

  // The wanted count, or as many as the budget allows if each costs what it did in this ensemble.
  [[nodiscard]] std::int64_t affordable(double wanted, const Ensemble& ensemble) const {
    const double allowed = work_budget / (model_size() * static_cast<double>(ensemble.evaluations()));
    return std::min(Device::padded(std::llround(std::min({wanted, allowed, static_cast<double>(most_)}))), most_);
  }

  Result result_of(const Bridge& bridge, Ensemble& ensemble, const Census& census) const {
    Result result{.method = Method::temper,
                  .reason = fmt::format("{} stage{} from {}", bridge.stages, bridge.stages == 1 ? "" : "s",
                                        base_ ? "a Student t fitted by a pilot run" : "the prior"),
                  .device = device_.kind(),
                  .precision = options_.precision,
                  .particles = ensemble.count(),
                  .seed = options_.seed.value_or(0)};
    const std::int64_t draws = draws_to_take(options_, std::ssize(mover_.columns()));
    warn_of_fewer_draws(result, options_, std::ssize(mover_.columns()), draws);
    const Rows rows = ensemble.report();
    result.weighings = bridge.weighings;
    describe_posterior(result, bridge, rows, mover_.columns(), std::min(draws, options_.draws));
    if (!geometry_.has_evidence)
      result.log_evidence = result.log_evidence_se = std::numeric_limits<double>::quiet_NaN();
    if (!census) return result;
    census.begin(mover_.columns());
    census.add(std::vector(rows.count, geometry_.has_evidence ? result.log_evidence : 0), rows.values);
    if (rows.count < result.particles)
      warn(result, fmt::format("there is room to write only {} of the {} particles", rows.count, result.particles));
    return result;
  }

  kernels::Mover& mover_;
  Device& device_;
  const RunOptions& options_;
  const Journal& journal_;
  kernels::Geometry geometry_;
  std::int64_t most_;
  std::int64_t count_from_prior_ = 0;
  bool wanders_ = false;
  int ensembles_ = 0;
  std::optional<Base> base_;
};

// The first particles of the run's first ensemble, so a table that they outgrow is one that the run would outgrow.
std::uint64_t digest_of_first_draws(kernels::Mover& mover, Device& device, const RunOptions& options) {
  Ensemble ensemble(mover, device, options,
                    options.particles > 0 ? std::min(options.particles, Device::padding()) : Device::padding(), 0);
  ensemble.draw();
  const Rows coordinates = ensemble.coordinates();
  std::vector<double> living = ensemble.marks(kernels::log_ratio_mark);
  for (std::int64_t i = 0; i < std::ssize(coordinates.values); ++i) {
    if (std::isfinite(living[i % coordinates.count])) living.push_back(coordinates.values[i]);
  }
  std::ranges::replace_if(living, [](double value) { return std::isnan(value); }, 0);
  return digest_of([&](Archive& archive) { archive(living); });
}

}  // namespace

Result temper(kernels::Mover& mover, Device& device, const RunOptions& options, const Census& census,
              const Journal& whole) {
  check_counts(options);
  const Journal journal =
      whole.with({mover, [&](std::int64_t) { return digest_of_first_draws(mover, device, options); }});
  journal.make_room("plan");
  journal.make_room("ensemble");
  for (;;) {
    try {
      return Tempering(mover, device, options, journal).run(census);
    } catch (const Outgrown&) {
      journal.forget("plan");
      journal.forget("ensemble");
    }
  }
}

}  // namespace mote::inference
