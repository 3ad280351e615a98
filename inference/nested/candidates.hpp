// Values of a series' static parameters, each scored by a filter of its own. All the filters share one swarm.
//
// A seed decides all that a filter does, so a candidate's estimate of the likelihood is a function of its values and
// its seed. Methods that target the two together are exact however noisy the estimate is (Andrieu, Doucet and
// Holenstein, 2010), and a candidate is copied without its filter.
#pragma once

#include <random>
#include <vector>

#include "inference/filter.hpp"
#include "inference/smoother.hpp"

namespace mote::inference {

using Generator = std::mt19937_64;

struct Candidate {
  std::vector<double> values;
  std::uint64_t seed = 0;
  double log_prior = 0;
  // After the steps so far, and before the last of them.
  double log_likelihood = 0;
  double earlier_log_likelihood = 0;
  bool faulty = false;

  // With the last step's part of the likelihood raised to `power`, which is above 0.
  [[nodiscard]] double log_target(double power) const;
};
using Candidates = std::vector<Candidate>;

void transfer(Archive& archive, Generator& generator);
void transfer(Archive& archive, Candidate& candidate);
// Whether there are so many, each with so many values.
bool has_shape(const Candidates& candidates, std::size_t count, std::size_t values);

// Thrown when a particle has outgrown a table and the kernel has been built again: the run starts over.
struct Rebuilt {};

class Filters {
 public:
  Filters(kernels::Stepper& stepper, std::int64_t count, std::int64_t particles, const RunOptions& options);

  [[nodiscard]] std::int64_t particles() const { return particles_; }
  [[nodiscard]] std::int64_t steps() const { return filtering_.steps(); }
  [[nodiscard]] bool finished() const { return filtering_.halted(); }
  [[nodiscard]] const kernels::Generation& current() const { return filtering_.current(); }
  [[nodiscard]] std::vector<kernels::Scale> scales() { return filtering_.swarm().scales(); }

  // Draws candidates from the prior, and takes their first step.
  Candidates start(Generator& generator);
  // Takes one more step of the candidates that were last started or scored. A fault is an Error, and so is the
  // death of them all.
  void step(Candidates& candidates);
  // Runs the filters afresh for so many steps. A fault gives its candidate a likelihood of zero.
  void score(Candidates& candidates, std::int64_t steps);

 private:
  void read(Candidates& candidates);
  void require_progress(const Candidates& candidates);

  const RunOptions* options_;
  std::int64_t count_;
  std::int64_t particles_;
  Filtering filtering_;
};

// The size of the smoothing by which so many filters report their values.
Smoothing smoothing_of(const kernels::Stepper& stepper, kernels::Swarm::Shape shape, std::int64_t steps);

// Adds to the result what the equally weighted candidates report. Those between two bounds are one of the groups
// whose spread gives the errors.
void report_candidates(kernels::Stepper& stepper, const Candidates& candidates, std::span<const std::int32_t> bounds,
                       std::int64_t steps, const RunOptions& options, const Journal& journal, Result& result);

}  // namespace mote::inference
