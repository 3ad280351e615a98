#include "inference/nested/moves.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "inference/counts.hpp"

namespace mote::inference {
namespace {

using kernels::Scale;
using Vector = std::vector<double>;

// What is left of a parameter's variance once the others are known, below which they decide it.
constexpr double dependent_share = 1e-9;
constexpr double degrees_of_freedom = 8;
// Of Sherlock, Thiery, Roberts and Rosenthal (2015), for a noisy likelihood.
constexpr double walk_scale = 2.56;
constexpr double most_faults = 0.1;

double uniform(Generator& generator) { return std::uniform_real_distribution()(generator); }

double log_student(const Vector& z) {
  const double squares = std::inner_product(z.begin(), z.end(), z.begin(), 0.0);
  return -(degrees_of_freedom + static_cast<double>(z.size())) / 2 * std::log1p(squares / degrees_of_freedom);
}

}  // namespace

Proposal::Proposal(const Candidates& population, std::vector<Scale> scales, Generator& generator)
    : scales_(std::move(scales)), mean_(scales_.size()) {
  const std::size_t size = scales_.size();
  const auto count = static_cast<double>(population.size());
  std::vector<Vector> points;
  for (const Candidate& candidate : population) points.push_back(unconstrained(candidate, generator));
  for (std::size_t k = 0; k < size; ++k) {
    // Measured from one member, the mean of equal values is exact.
    for (const Vector& point : points) mean_[k] += (point[k] - points[0][k]) / count;
    mean_[k] += points[0][k];
  }
  for (std::size_t j = 0; j < size; ++j) {
    Vector column(size);
    for (const Vector& point : points) {
      for (std::size_t k = j; k < size; ++k) column[k] += (point[j] - mean_[j]) * (point[k] - mean_[k]) / count;
    }
    const double variance = column[j];
    for (const Vector& earlier : columns_) {
      for (std::size_t k = j; k < size; ++k) column[k] -= earlier[j] * earlier[k];
    }
    if (!(column[j] > dependent_share * variance)) continue;
    const double root = std::sqrt(column[j]);
    for (double& entry : column) entry /= root;
    columns_.push_back(std::move(column));
    pivots_.push_back(j);
  }
}

Vector Proposal::unconstrained(const Candidate& candidate, Generator& generator) const {
  Vector point = candidate.values;
  for (std::size_t k = 0; k < point.size(); ++k) {
    if (scales_[k] == Scale::positive) point[k] = std::log(point[k]);
    if (scales_[k] == Scale::integer) point[k] += uniform(generator) - 0.5;
  }
  return point;
}

double Proposal::log_jacobian(const Candidate& candidate) const {
  double sum = 0;
  for (std::size_t k = 0; k < scales_.size(); ++k)
    sum += scales_[k] == Scale::positive ? std::log(candidate.values[k]) : 0;
  return sum;
}

Vector Proposal::standardised(const Candidate& candidate, Generator& generator) const {
  Vector rest = unconstrained(candidate, generator);
  Vector z;
  for (std::size_t d = 0; d < pivots_.size(); ++d) {
    z.push_back((rest[pivots_[d]] - mean_[pivots_[d]]) / columns_[d][pivots_[d]]);
    for (std::size_t k = 0; k < rest.size(); ++k) rest[k] -= z[d] * columns_[d][k];
  }
  return z;
}

Proposal::Offer Proposal::offer(const Candidate& from, bool walks, Generator& generator) const {
  const Vector start = standardised(from, generator);
  const double spread =
      walks ? walk_scale / std::sqrt(start.size())
            : std::sqrt(degrees_of_freedom / std::chi_squared_distribution(degrees_of_freedom)(generator));
  std::normal_distribution normal;
  Offer made{{.values = mean_, .seed = generator()}};
  Vector& values = made.candidate.values;
  Vector z(start.size());
  for (std::size_t d = 0; d < z.size(); ++d) {
    z[d] = (walks ? start[d] : 0) + spread * normal(generator);
    for (std::size_t k = 0; k < values.size(); ++k) values[k] += z[d] * columns_[d][k];
  }
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (scales_[k] == Scale::positive) values[k] = std::exp(values[k]);
    if (scales_[k] == Scale::integer) values[k] = std::round(values[k]);
  }
  made.correction =
      log_jacobian(made.candidate) - log_jacobian(from) + (walks ? 0 : log_student(start) - log_student(z));
  return made;
}

void Proposal::transfer(Archive& archive, const std::vector<Scale>& scales) {
  scales_ = scales;
  archive(mean_, columns_, pivots_);
  archive.require(mean_.size() == scales.size() && columns_.size() == pivots_.size() &&
                  all_within(pivots_, 0, std::ssize(scales) - 1));
  for (const Vector& column : columns_) archive.require(column.size() == scales.size());
}

void MoveCounts::transfer(Archive& archive) {
  archive(tried, accepted, faults);
  archive.require(all_within(std::array{tried, accepted, faults}, 0, INT64_MAX / 2));
}

void MoveCounts::add(const MoveCounts& other) {
  tried += other.tried;
  accepted += other.accepted;
  faults += other.faults;
}

MoveCounts move(Filters& filters, Candidates& candidates, const Proposal& proposal, bool walks, std::int64_t steps,
                double power, Generator& generator) {
  Candidates offered;
  Vector corrections;
  for (const Candidate& candidate : candidates) {
    Proposal::Offer offer = proposal.offer(candidate, walks, generator);
    offered.push_back(std::move(offer.candidate));
    corrections.push_back(offer.correction);
  }
  filters.score(offered, steps);
  MoveCounts counts{.tried = std::ssize(candidates)};
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    counts.faults += static_cast<int>(offered[i].faulty);
    const double log_ratio = offered[i].log_target(power) - candidates[i].log_target(power) + corrections[i];
    if (!(std::log(uniform(generator)) < log_ratio)) continue;
    candidates[i] = std::move(offered[i]);
    ++counts.accepted;
  }
  return counts;
}

void judge_faults(const MoveCounts& counts, Result& result) {
  if (counts.faults == 0) return;
  warn(result,
       fmt::format("{} of {} proposed moves ended in an error, and were rejected", counts.faults, counts.tried));
  if (static_cast<double>(counts.faults) > most_faults * static_cast<double>(counts.tried)) result.reliable = false;
}

}  // namespace mote::inference
