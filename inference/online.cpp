#include "inference/online.hpp"

#include <algorithm>
#include <utility>

namespace mote::inference {

Online::Online(kernels::Stepper& stepper, const RunOptions& options)
    : swarm_(stepper, {1, options.particles}, options.seed.value_or(0), options.ess_threshold, 4),
      generations_{swarm_.generation(), swarm_.generation(), swarm_.generation(), swarm_.generation()} {}

double Online::advance() {
  const auto [stale, start, first, second] = order_;
  double least_ess = kernels::unbounded;
  for (int from = start, into = first;; from = std::exchange(into, first + second - into)) {
    swarm_.advance(generations_[from], generations_[into]);
    const kernels::Island island = generations_[into].island();
    if (swarm_.halted() != 0) {
      swarm_.resume();
      if (island.faulty) throw swarm_.fault(generations_[from], generations_[into]);
      if (island.ess == 0) throw swarm_.extinction(generations_[from], generations_[into]);
      throw Error("the model has ended, or its loop neither observes nor records anything");
    }
    least_ess = std::min(least_ess, island.ess);
    if (!swarm_.stepper().starts_iteration(generations_[into].point())) continue;
    order_ = {from, into, stale, from == start ? second : start};
    return least_ess;
  }
}

}  // namespace mote::inference
