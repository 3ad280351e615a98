// Finds where a few steps of a series cost a filter nearly all its ancestors.
//
// Surprising observations in a row favour what was in the tail before them. The rare particles that are there decide
// the evidence, and a run that has too few of them understates both the evidence and its error.
#pragma once

#include <cstdint>
#include <mote/result.hpp>
#include <optional>
#include <span>

namespace mote::inference {

struct Surprise {
  // The step with the least effective size in the worst stretch, counted from 1.
  std::int64_t step = 0;
  // How many ancestors that stretch left, in effect.
  double ancestors = 0;
  // What the variance of the log evidence lacks.
  double variance = 0;
  // Whether even that leaves its error in doubt.
  bool grave = false;
};

// `variances` has that of the log evidence after each of the weighings. Nothing if there is no surprise.
std::optional<Surprise> find_surprise(std::span<const Weighing> weighings, std::span<const double> variances);
Diagnostic surprise_warning(const Surprise& surprise);

}  // namespace mote::inference
