// A filter that runs one iteration of the model's outer loop at a time, and keeps the last that succeeded.
#pragma once

#include "inference/filter.hpp"

namespace mote::inference {

class Online {
 public:
  // `options.seed` and `options.particles` are set.
  Online(kernels::Stepper& stepper, const RunOptions& options);

  // Runs up to the start of the next iteration; the first call runs what precedes the loop. Returns the lowest
  // effective sample size on the way. If it throws, nothing has changed.
  double advance();

  [[nodiscard]] kernels::Swarm& swarm() { return swarm_; }
  [[nodiscard]] const kernels::Generation& current() const { return generations_[order_[1]]; }
  [[nodiscard]] const kernels::Generation& previous() const { return generations_[order_[0]]; }

 private:
  kernels::Swarm swarm_;
  // The latest two, and two in which an iteration of several steps goes on until it has succeeded.
  std::array<kernels::Generation, 4> generations_;
  std::array<int, 4> order_{0, 1, 2, 3};
};

}  // namespace mote::inference
