// Moves an ensemble at one temperature until its particles have forgotten where they were, and tunes the moves from
// what the population shows on the way.
#pragma once

#include "inference/tempering/ensemble.hpp"

namespace mote::inference {

struct Tuning {
  explicit Tuning(std::int64_t dimension);

  // Of the leapfrog, in the whitened space.
  double step_size;
  double steps;
  double largest_step = 1.5;
  bool rows_are_separate = true;
};

struct Effort {
  // How far each coordinate should move on average, as a share of the distance between two particles.
  // For a normal, this is the root of one minus the correlation.
  double distance = 0;
  int most_moves = 0;
  // Of the leapfrog, in one move.
  double most_steps = 0;
};

// What went wrong, if anything. Each is a share.
struct Mixing {
  // Of the distance, for the slowest coordinate that was still spreading when the moves ran out.
  double slowest = 1;
  // Of the particles, whose smooth coordinates never changed.
  double stuck = 0;
  // Of the proposals.
  double faults = 0;
  // Of the trajectories, over the later moves.
  double divergent = 0;
  // The same, but for those in a neck that other moves fill.
  double blocked = 0;
};

// `moved` is called after each move.
Mixing rejuvenate(Ensemble& ensemble, double beta, const Effort& effort, Tuning& tuning,
                  const std::function<void()>& moved);

}  // namespace mote::inference
