#include "inference/rewiring.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mote::inference {
namespace {

using kernels::Array;
using kernels::Generation;
using kernels::Swarm;

// Rewiring is given up if, after the trial, paths have changed parents less often than this in a step.
constexpr std::int64_t trial_steps = 16;
constexpr double least_move_rate = 0.01;

}  // namespace

Rewirer::Rewirer(Swarm& swarm, const kernels::Stepper::Loaded& kernel, std::int64_t stride)
    : swarm_(&swarm),
      kernel_(kernel.kernel),
      words_(kernel.words),
      count_(swarm.shape().particles()),
      stride_(stride),
      rows_(swarm.stepper().footprint().records),
      entries_(device(), count_),
      candidates_(device(), count_),
      log_densities_{Array<double>(device(), count_), Array<double>(device(), count_)},
      signatures_{Array<std::int64_t>(device(), count_), Array<std::int64_t>(device(), count_)},
      values_{Array<double>(device(), rows_ * stride), Array<double>(device(), rows_ * stride)},
      tape_(device(), kernels::tape_length * stride),
      moves_(device(), count_) {}

const std::int32_t* Rewirer::move(const Generation& from, const Generation& into, const std::int32_t* paths,
                                  std::span<const kernels::Reported> records) {
  kernels::Crew& crew = swarm_->crew();
  crew.run(kernels::Ascend{.places = paths, .parents = entries_.data()}, count_, count_);
  for (const kernels::Reported& record : records)
    crew.run(kernels::Pick{record.values, paths, nullptr, values(record.row)}, count_, count_);
  swarm_->describe_step(words_, from, into);
  words_[kernels::backward_targets] = kernels::word(paths);
  words_[kernels::backward_tape] = kernels::word(tape_.data());
  words_[kernels::into_rows] = kernels::word(values_[1].data());
  score(entries_, 0);
  const kernels::Rewiring task{.size = swarm_->shape().size,
                               .stride = stride_,
                               .rows = rows_,
                               .seed = ~swarm_->seed() - into.steps,
                               .places = entries_.data(),
                               .candidates = candidates_.data(),
                               .log_densities = log_densities_[0].data(),
                               .candidate_log_densities = log_densities_[1].data(),
                               .signatures = signatures_[0].data(),
                               .candidate_signatures = signatures_[1].data(),
                               .values = values_[0].data(),
                               .candidate_values = values_[1].data(),
                               .moves = moves_.data(),
                               .ancestors = from.ancestors.data()};
  crew.run(kernels::Propose{task}, count_, count_);
  score(candidates_, 1);
  crew.run(kernels::Accept{task}, count_, 4 * count_);
  ++steps_;
  return entries_.data();
}

void Rewirer::score(const Array<std::int32_t>& entries, int side) {
  words_[kernels::backward_entries] = kernels::word(entries.data());
  words_[kernels::into_log_weights] = kernels::word(log_densities_[side].data());
  words_[kernels::backward_signatures] = kernels::word(signatures_[side].data());
  words_[kernels::fills_tape] = kernels::word(side == 0);
  swarm_->crew().launch(kernel_, words_, count_);
}

bool Rewirer::has_moved() const {
  const std::vector<double> moves = moves_.read();
  return std::reduce(moves.begin(), moves.end()) > least_move_rate * static_cast<double>(count_ * steps_);
}

bool Rewirer::is_stuck() const { return steps_ == trial_steps && !has_moved(); }

void Rewirer::transfer(Archive& archive) {
  archive(steps_);
  archive.require(steps_ >= 0 && steps_ <= INT32_MAX);
  archive.device(moves_, 0, count_);
}

void LocalEvidence::transfer(Archive& archive, std::int64_t islands, std::int64_t times) {
  archive(log_evidence_, variance_);
  archive.require(std::ssize(log_evidence_) == times);
  for (const std::vector<double>& step : log_evidence_) archive.require(std::ssize(step) == islands);
}

void LocalEvidence::add(const std::vector<kernels::Island>& islands) {
  std::vector<double>& now = log_evidence_.emplace_back(islands.size());
  std::ranges::transform(islands, now.begin(), &kernels::Island::log_evidence);
  if (log_evidence_.size() == 1) return;
  const std::vector<double> gains = gains_between(std::ssize(log_evidence_) - 2, std::ssize(log_evidence_) - 1);
  const double mean = std::reduce(gains.begin(), gains.end()) / static_cast<double>(gains.size());
  for (const double gain : gains) variance_ += (gain - mean) * (gain - mean) / static_cast<double>(gains.size());
}

std::vector<double> LocalEvidence::weights_at(std::int64_t step) const {
  constexpr double variance_on_each_side = 0.05;
  const auto steps = static_cast<double>(log_evidence_.size());
  const auto reach = static_cast<std::int64_t>(std::fmin(variance_on_each_side / std::abs(variance_), 1.0) * steps) + 2;
  std::vector<double> weights =
      gains_between(std::max<std::int64_t>(step - reach, 0), std::min(step + reach, std::ssize(log_evidence_) - 1));
  const double top = std::ranges::max(weights);
  for (double& weight : weights) weight = std::exp(weight - top);
  const double mean = std::reduce(weights.begin(), weights.end()) / static_cast<double>(weights.size());
  for (double& weight : weights) weight /= mean;
  return weights;
}

std::vector<double> LocalEvidence::gains_between(std::int64_t first, std::int64_t last) const {
  std::vector<double> gains(log_evidence_[0].size());
  std::ranges::transform(log_evidence_[last], log_evidence_[first], gains.begin(), std::minus());
  return gains;
}

}  // namespace mote::inference
