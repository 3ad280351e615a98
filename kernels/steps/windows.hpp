// Arrays that a series fills as it goes, such as `x[t] ~ Normal(x[t - 1], 1)`. A particle keeps only the part that
// an iteration can reach, in a ring. If the model returns the array, each element is recorded as it leaves the ring.
#pragma once

#include "kernels/steps/chain.hpp"

namespace mote::kernels {

struct Window {
  // The array's node and size, and the loop with its counter's first and last values.
  int storage = analysis::none;
  std::int64_t size = 0;
  int loop = analysis::none;
  std::int64_t first = 0;
  std::int64_t last = 0;
  // Iteration t reaches the `width` elements from slope * t + offset on.
  std::int64_t slope = 0;
  std::int64_t offset = 0;
  std::int64_t width = 0;
  ir::Machine element = ir::Machine::none;
  // A power of two.
  std::int64_t ring = 0;
  // One of the sites that return the array, and their family; or none.
  int site = analysis::none;
  int family = analysis::none;

  // The elements from here on are still in the ring when the loop ends.
  [[nodiscard]] std::int64_t kept_from() const { return slope * last + offset; }
};

std::vector<Window> find_windows(const Plan& plan, const Chain& chain);

}  // namespace mote::kernels
