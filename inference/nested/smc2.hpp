// SMC² (Chopin, Jacob and Papaspiliopoulos, 2013): a population of parameters takes in the series step by step, and
// is resampled and moved whenever its weights grow uneven. A step that says too much at once is taken in part.
#pragma once

#include "inference/nested/moves.hpp"

namespace mote::inference {

// A run that is given no count takes more candidates until its errors are small, or it reaches one of these:
// candidates, and particles times steps in one pass over the series.
inline constexpr std::int64_t default_smc2_cap = 100'000;
inline constexpr std::int64_t default_smc2_work = 1'000'000'000;

// Equally weighted candidates from the posterior.
struct ParameterSample {
  Candidates candidates;
  // Each clan, between two of these, descends from candidates of its own.
  std::vector<std::int32_t> clans;
  std::vector<kernels::Scale> scales;
  std::int64_t inner_particles = 0;
  std::int64_t steps = 0;
  double log_evidence = 0;
  double log_evidence_se = 0;
  double ess = 0;
  double least_ess = kernels::unbounded;
  std::vector<Weighing> weighings;
  MoveCounts moves;
  // Whether some round of moves left the candidates much where they were.
  bool stalled = false;
};

// If `inner_particles` is 0, the filters grow until their estimates are steady enough for moves to be accepted.
ParameterSample sample_parameters(kernels::Stepper& stepper, std::int64_t count, std::int64_t inner_particles,
                                  const RunOptions& options, const Journal& journal);
// The same with few candidates, to learn what a full run needs.
ParameterSample pilot_sample(kernels::Stepper& stepper, const RunOptions& options, const Journal& journal);
// The result's fields that the sample decides.
Result result_from(const ParameterSample& sample, const kernels::Stepper& stepper, const RunOptions& options);

// `options.seed` is set, and `options.particles` counts candidates. A journal has the witness of the stepper.
Result smc2(kernels::Stepper& stepper, const RunOptions& options, const Journal& journal = {});

}  // namespace mote::inference
