// What independent runs say about the same values, in a form that merges two at a time and does not grow with the
// number of runs.
#pragma once

#include <mote/result.hpp>
#include <string>
#include <vector>

#include "inference/sweep.hpp"

namespace mote::inference {

// Each run counts as one weighted particle, whose value is its mean.
struct Pooled {
  std::string name;
  // Of the runs that report the value. One column is of their posteriors, and the other of their errors.
  kernels::Totals totals;
  std::int64_t runs = 0;
  std::vector<double> draws;

  void transfer(Archive& archive) { archive(name, totals, runs, draws); }
};

struct Estimate {
  // Without quantiles and draws. `present` is among the runs that report the value, and `mcse` the larger error.
  Summary summary;
  // The error of the mean by the runs' own errors, and by the spread of their means.
  double within = 0;
  double between = 0;
  // The number of equally weighted runs that would be as good.
  double effective_runs = 1;
};

// With the first `draws` of the summary's draws.
Pooled pooled(const Summary& summary, double log_weight, std::int64_t draws);
Estimate estimate(const Pooled& pooled);

// Every value has the same number of draws, and a draw is NaN in the values that its run lacks.
struct Pool {
  std::vector<Pooled> values;
  std::int64_t draws = 0;

  // Keeps the order of the values on both sides.
  void add(Pool other);
  void transfer(Archive& archive) { archive(values, draws); }
};

}  // namespace mote::inference
