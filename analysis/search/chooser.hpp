// Picks values that are likely to show a fault: anywhere in a support rather than where its mass is, with
// a liking for its edges and for the numbers that the program mentions.
#pragma once

#include <random>
#include <vector>

#include "analysis/flow.hpp"
#include "analysis/interval.hpp"

namespace mote::analysis {

class Chooser {
 public:
  explicit Chooser(const Flow& flow);

  // Strictly inside the range, unless that is one point.
  double real(const Interval& range);
  double integer(const Interval& range);
  // The size of an array, which is small.
  double size(const Interval& range, bool maybe_zero);

  double uniform();
  std::size_t below(std::size_t count) { return engine_() % count; }
  bool chance(double probability) { return uniform() < probability; }

 private:
  double magnitude();
  double landmark();

  // The standard fixes this engine's output, though not that of its distributions.
  std::mt19937_64 engine_;
  std::vector<double> landmarks_;
};

}  // namespace mote::analysis
