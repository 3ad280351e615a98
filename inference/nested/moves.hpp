// Metropolis moves of candidates, by proposals that are fitted to a population of them.
#pragma once

#include "inference/nested/candidates.hpp"

namespace mote::inference {

// A Gaussian over the parameters, with the positive ones as logarithms and the integers spread over their cells.
// It spans only the directions in which the population varies, so that a simplex stays one.
class Proposal {
 public:
  Proposal() = default;
  Proposal(const Candidates& population, std::vector<kernels::Scale> scales, Generator& generator);

  [[nodiscard]] std::size_t dimensions() const { return pivots_.size(); }
  // In units in which the population has mean 0 and covariance 1.
  [[nodiscard]] std::vector<double> standardised(const Candidate& candidate, Generator& generator) const;

  struct Offer {
    Candidate candidate;
    // What the log of the ratio of targets gains.
    double correction = 0;
  };
  // A random walk, or else a draw that ignores `from` and has heavier tails than the fit.
  [[nodiscard]] Offer offer(const Candidate& from, bool walks, Generator& generator) const;

  // It is one over parameters of these scales.
  void transfer(Archive& archive, const std::vector<kernels::Scale>& scales);

 private:
  [[nodiscard]] std::vector<double> unconstrained(const Candidate& candidate, Generator& generator) const;
  [[nodiscard]] double log_jacobian(const Candidate& candidate) const;

  std::vector<kernels::Scale> scales_;
  std::vector<double> mean_;
  // The columns of a Cholesky factor, and the parameter at which each starts.
  std::vector<std::vector<double>> columns_;
  std::vector<std::size_t> pivots_;
};

struct MoveCounts {
  std::int64_t tried = 0;
  std::int64_t accepted = 0;
  std::int64_t faults = 0;

  void add(const MoveCounts& other);
  void transfer(Archive& archive);
  [[nodiscard]] double rate() const { return static_cast<double>(accepted) / static_cast<double>(tried); }
};

// Moves each candidate once, under the target after `steps` steps. The filters are left with the proposals.
MoveCounts move(Filters& filters, Candidates& candidates, const Proposal& proposal, bool walks, std::int64_t steps,
                double power, Generator& generator);

// Says so in the result if moves have often ended in errors.
void judge_faults(const MoveCounts& counts, Result& result);

}  // namespace mote::inference
