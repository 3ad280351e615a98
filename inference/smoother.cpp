#include "inference/smoother.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "inference/counts.hpp"
#include "inference/journal/series.hpp"
#include "inference/progress.hpp"
#include "inference/rewiring.hpp"
#include "inference/summaries.hpp"

namespace mote::inference {
namespace {

using kernels::Array;
using kernels::Generation;
using kernels::Moments;
using kernels::Swarm;

// Making a generation again costs about as much as touching fresh memory for it, so little more is kept than must be.
constexpr std::int64_t spare_bytes = std::int64_t{32} << 20;
// An island whose weight fell to fewer particles than this is far from the posterior, however many others agree.
constexpr double least_island_ess = 3;

std::int64_t segment_length(const kernels::Stepper& stepper, const Smoothing& smoothing) {
  const std::int64_t steps = smoothing.steps - smoothing.unrecorded;
  const std::int64_t particles =
      std::min(smoothing.shape.islands, spare_bytes) * std::min(smoothing.shape.size, spare_bytes);
  const std::int64_t spare = spare_bytes / Generation::bytes(stepper.footprint(), particles);
  return std::max({std::min(spare, steps), static_cast<std::int64_t>(std::sqrt(steps)), std::int64_t{2}});
}

std::int64_t generations_for(const kernels::Stepper& stepper, const Smoothing& smoothing) {
  const std::int64_t length = segment_length(stepper, smoothing);
  return length + (smoothing.steps - smoothing.unrecorded) / length + 2;
}

void transfer_summaries(Archive& archive, const kernels::Stepper& stepper, const Smoothing& smoothing,
                        Summaries& summaries) {
  transfer(archive, stepper, summaries);
  for (const auto& [label, summary] : summaries) archive.require(summary.draws.size() == smoothing.picks.size());
}

std::string entry_name(const Smoothing& smoothing) {
  const std::uint64_t seeds = digest_of([&](Archive& archive) {
    archive.put({reinterpret_cast<const char*>(smoothing.seeds.data()), smoothing.seeds.size_bytes()});
  });
  return fmt::format("{} {} x {}, seeds {:x}:", smoothing_entries, smoothing.shape.islands, smoothing.shape.size,
                     seeds);
}

class Smoother {
 public:
  Smoother(kernels::Stepper& stepper, const Smoothing& smoothing, const RunOptions& options, const Journal& journal,
           std::string name)
      : smoothing_(smoothing),
        options_(options),
        journal_(journal),
        name_(std::move(name)),
        end_(smoothing.steps),
        length_(segment_length(stepper, smoothing)),
        swarm_(stepper, smoothing.shape, smoothing.seed, smoothing.threshold, generations_for(stepper, smoothing)),
        count_(smoothing.shape.particles()),
        paths_(stepper.device(), count_),
        picks_(stepper.device(), std::span(smoothing.picks)),
        picked_(stepper.device(), picks_.size()) {
    if (!smoothing.seeds.empty()) swarm_.assign(smoothing.seeds, smoothing.parameters);
    for (std::int64_t i = 0; i < length_; ++i) segment_.push_back(swarm_.generation());
  }

  std::optional<Summaries> run(const kernels::Stepper::Loaded* backward) {
    backward_ = backward;
    if (!journal_.recall(name_, state_)) {
      checkpoints_.push_back(swarm_.generation());
      evidence_.add(checkpoints_[0].islands.read());
    }
    if (end_ == smoothing_.steps && !turn(go_forwards())) return std::nullopt;
    while (!checkpoints_.empty()) {
      const Generation& start = checkpoints_.back();
      if (end_ < smoothing_.steps) {
        journal_.offer(name_, state_);
        run_segment(start, end_);
      }
      swarm_.resume();
      for (std::int64_t i = end_ - start.steps - 1; i >= 0; --i) {
        if (!step_back(i == 0 ? start : segment_[i - 1], segment_[i])) return std::nullopt;
      }
      end_ = start.steps;
      checkpoints_.pop_back();
    }
    if (rewirer_ && !rewirer_->has_moved()) return std::nullopt;
    return std::move(summaries_);
  }

 private:
  static bool are_sound(const std::vector<kernels::Island>& islands) {
    const auto is_thin = [](const kernels::Island& island) { return island.least_ess < least_island_ess; };
    return std::ranges::all_of(islands, [](const kernels::Island& island) { return island.ess > 0; }) &&
           2 * std::ranges::count_if(islands, is_thin) < std::ssize(islands);
  }

  // Returns the generation after `end` steps.
  Generation& run_segment(const Generation& start, std::int64_t end) {
    const Generation* from = &start;
    std::int64_t i = 0;
    for (; i < end - start.steps; from = &segment_[i++ % length_]) {
      heed_stop(options_);
      swarm_.advance(*from, segment_[i % length_]);
      if (smoothing_.rewires && !rewirer_) evidence_.add(segment_[i % length_].islands.read());
    }
    return segment_[(i - 1) % length_];
  }

  // Leaves the last segment at hand.
  const Generation& go_forwards() {
    for (;; journal_.offer(name_, state_)) {
      const std::int64_t start = checkpoints_.back().steps;
      const bool needed = start >= smoothing_.unrecorded;
      const std::int64_t end = std::min(start + length_, needed ? smoothing_.steps : smoothing_.unrecorded);
      Generation& reached = run_segment(checkpoints_.back(), end);
      if (end == smoothing_.steps) return reached;
      if (needed) checkpoints_.push_back(swarm_.generation());
      std::swap(checkpoints_.back(), reached);
    }
  }

  // Starts the paths from the last generation. False if they cannot be rewired.
  bool turn(const Generation& last) {
    if (backward_ != nullptr && !are_sound(last.islands.read())) return false;
    std::vector<std::int32_t> groups = smoothing_.groups;
    if (groups.empty()) std::ranges::copy_n(last.ancestry().older.begin(), swarm_.clans() + 1, back_inserter(groups));
    prepare_paths(groups);
    ascend(last, nullptr);
    for (const kernels::Reported& result : swarm_.results())
      add(result.label, result.values, paths_.data(), last.steps);
    return true;
  }

  void prepare_paths(std::span<const std::int32_t> groups) {
    if (backward_ != nullptr) rewirer_.emplace(swarm_, *backward_, segment_[0].stride);
    groups_ = Array<std::int32_t>(swarm_.crew().device(), groups);
  }

  // Between two segments, in either direction.
  void transfer_state(Archive& archive) {
    archive(end_);
    const std::size_t kept = archive.count(checkpoints_.size(), count_ * sizeof(double));
    archive.require(kept > 0 && end_ <= smoothing_.steps);
    for (std::size_t i = 0; i < kept; ++i) {
      if (archive.loads()) checkpoints_.push_back(swarm_.generation());
      transfer(archive, swarm_, checkpoints_[i]);
    }
    const bool forwards = end_ == smoothing_.steps;
    std::int64_t end = forwards ? std::min(checkpoints_.back().steps + 1, end_) : end_;
    for (std::size_t i = kept; i-- > 0; end = checkpoints_[i].steps)
      archive.require(checkpoints_[i].steps < end && end - checkpoints_[i].steps <= length_);
    if (smoothing_.rewires)
      evidence_.transfer(archive, smoothing_.shape.islands,
                         1 + (forwards ? checkpoints_.back().steps : smoothing_.steps));
    if (forwards) return;

    std::vector<std::int32_t> groups = groups_.read();
    archive(groups);
    archive.require(are_bounds(groups, count_) && (smoothing_.groups.empty() || groups == smoothing_.groups));
    if (archive.loads()) prepare_paths(groups);
    archive.device(paths_, 0, count_);
    if (archive.loads()) archive.require(all_within(paths_.read(), 0, count_ - 1));
    if (rewirer_) archive(*rewirer_);
    transfer_summaries(archive, swarm_.stepper(), smoothing_, summaries_);
  }

  // Moves the paths from places in the step after `generation`, or from one place each, to particles of it.
  void ascend(const Generation& generation, const std::int32_t* places) {
    swarm_.crew().run(kernels::Ascend{generation.shared.data(), generation.ancestors.data(), places, paths_.data()},
                      count_, count_);
  }

  bool step_back(const Generation& from, const Generation& into) {
    report(options_, {options_.method, "smoothing", 1 - static_cast<double>(into.steps) / smoothing_.steps});
    const std::vector<kernels::Reported> records = swarm_.records(into);
    // The last step keeps no state by which to tell whether another parent leads to the same results.
    const bool moves = rewirer_ && into.steps < smoothing_.steps && from.steps > 0;
    const std::int32_t* places = moves ? rewirer_->move(from, into, paths_.data(), records) : paths_.data();
    for (const kernels::Reported& record : records)
      add(record.label, moves ? rewirer_->values(record.row) : record.values, moves ? nullptr : places, into.steps);
    ascend(from, places);
    return !moves || !rewirer_->is_stuck();
  }

  void add(const kernels::Label& label, const double* values, const std::int32_t* paths, std::int64_t step) {
    std::vector<Moments> groups =
        swarm_.sum({.bounds = groups_.data(), .values = values, .paths = paths, .groups = groups_.size() - 1});
    if (rewirer_)
      std::ranges::transform(groups, evidence_.weights_at(step), groups.begin(),
                             [](const Moments& group, double weight) { return scaled(group, weight); });
    Summary summary = summarise_groups(groups, static_cast<double>(count_));
    if (summary.present == 0) return;
    summary.draws = draws_of(swarm_, values, paths, picks_, picked_);
    include(summaries_, label, std::move(summary));
  }

  const Smoothing& smoothing_;
  const RunOptions& options_;
  const Journal& journal_;
  std::string name_;
  State state_ = [this](Archive& archive) { transfer_state(archive); };
  const kernels::Stepper::Loaded* backward_ = nullptr;
  // The step to which the paths have gone back.
  std::int64_t end_;
  std::int64_t length_;
  Swarm swarm_;
  std::int64_t count_;
  std::vector<Generation> checkpoints_;
  std::vector<Generation> segment_;
  // The particle that each path has reached.
  Array<std::int32_t> paths_;
  Array<std::int32_t> groups_;
  Array<std::int32_t> picks_;
  Array<double> picked_;
  LocalEvidence evidence_;
  std::optional<Rewirer> rewirer_;
  Summaries summaries_;
};

}  // namespace

Summary summarise_groups(std::span<const Moments> groups, double total_weight) {
  Moments all;
  for (const Moments& group : groups) all = merged(all, group);
  if (all.w == 0) return {.present = 0};
  Summary summary = summarise(all, total_weight);
  if (summary.sd == 0 || !std::isfinite(summary.sd)) return summary;
  const double sd = summary.sd * kernels::unit_of(all.low, all.high);
  double squares = 0;
  double room = 1;
  for (const Moments& group : groups) {
    squares += std::pow(centred(group, summary.mean, all.low, all.high).wd / all.w / sd, 2);
    room -= std::pow(group.w / all.w, 2);
  }
  // The groups are measured from their own mean. If one has all the weight, the error is that of a single draw.
  summary.mcse = squares < room ? summary.sd * std::sqrt(squares / room) : summary.sd;
  return summary;
}

void include(Summaries& summaries, const kernels::Label& label, Summary summary) {
  const auto found = summaries.find(label);
  if (found == summaries.end()) {
    summaries.emplace(label, std::move(summary));
    return;
  }
  Summary& kept = found->second;
  const double share = summary.present / (kept.present + summary.present);
  const double gap = summary.mean - kept.mean;
  kept.sd = std::hypot(std::hypot(std::sqrt(1 - share) * kept.sd, std::sqrt(share) * summary.sd),
                       std::sqrt(share * (1 - share)) * gap);
  kept.mcse = std::max(kept.mcse, summary.mcse);
  kept.mean += share * gap;
  kept.present = std::min(kept.present + summary.present, 1.0);
  for (std::size_t i = 0; i < kept.draws.size(); ++i) {
    if (std::isnan(kept.draws[i])) kept.draws[i] = summary.draws[i];
  }
}

kernels::Demand demand_of(const kernels::Stepper& stepper, const Smoothing& smoothing, const Journal& journal) {
  const std::int64_t generations = smoothing.steps > 0 ? generations_for(stepper, smoothing) : 2;
  return Swarm::demand(stepper, smoothing.shape, generations + static_cast<int>(journal.saves()));
}

std::optional<Summaries> smooth(kernels::Stepper& stepper, const Smoothing& smoothing, const RunOptions& options,
                                const Journal& journal) {
  const std::string name = entry_name(smoothing);
  std::optional<Summaries> summaries;
  const State outcome = [&](Archive& archive) {
    bool found = summaries.has_value();
    archive(found);
    archive.require(found || smoothing.rewires);
    if (found) transfer_summaries(archive, stepper, smoothing, summaries ? *summaries : summaries.emplace());
  };
  if (journal.recall(name + " done", outcome)) return summaries;
  const kernels::Stepper::Loaded* backward = smoothing.rewires ? stepper.backward() : nullptr;
  if (smoothing.rewires && backward == nullptr) return std::nullopt;
  summaries = Smoother(stepper, smoothing, options, journal,
                       fmt::format("{} every {} steps", name, segment_length(stepper, smoothing)))
                  .run(backward);
  journal.forget(name);
  journal.keep(name + " done", outcome);
  return summaries;
}

std::vector<std::int32_t> pick_paths(std::int64_t paths, std::int64_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const std::int64_t offset = std::uniform_int_distribution<std::int64_t>(0, paths - 1)(random);
  std::vector<std::int32_t> picks(count);
  for (std::int64_t i = 0; i < count; ++i) picks[i] = static_cast<std::int32_t>((i * paths + offset) / count);
  std::ranges::shuffle(picks, random);
  return picks;
}

std::vector<double> draws_of(Swarm& swarm, const double* values, const std::int32_t* paths,
                             const Array<std::int32_t>& picks, const Array<double>& scratch) {
  swarm.crew().run(kernels::Pick{values, paths, picks.data(), scratch.data()}, picks.size());
  return scratch.read();
}

void report_values(const kernels::Stepper& stepper, Summaries summaries, const RunOptions& options, Result& result) {
  if (!summaries.empty())
    warn_of_fewer_draws(result, options, std::ssize(summaries), std::ssize(summaries.begin()->second.draws));
  for (auto& [label, summary] : summaries) {
    summary.name = stepper.name_of(label);
    set_quantiles(summary);
    summary.draws.resize(std::min(std::ssize(summary.draws), options.draws));
    result.variables.push_back(std::move(summary));
  }
}

}  // namespace mote::inference
