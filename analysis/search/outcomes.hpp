// Makes up an outcome for a draw from its bounds and kind alone. The program's own test of the support then says
// whether it will do.
#pragma once

#include <span>

#include "analysis/search/chooser.hpp"

namespace mote::analysis {

struct Outcomes {
  const Event& event;
  Interval bounds;
  bool whole = false;
  // Of a law with both atoms and a density: where the atoms may be, besides the bounds.
  std::vector<double> atoms;
  bool proposed = false;
  // -1 for the low end of the bounds, 1 for the high end, and 0 for anywhere.
  int leaning = 0;

  // Turns to the outcomes of the draw's proposal, whose bounds the IR does not have.
  void propose();
  void choose(Chooser& chooser, std::span<double> outcome) const;
  // Moves a continuous outcome by relative `noise`, and makes proportions sum to one.
  void settle(Chooser& chooser, std::span<double> outcome, double noise) const;
};

// A vector with bounded elements shares out its upper bound among them, as proportions or as counts.
inline bool shares_a_total(const Event& event, double high) { return event.length != none && high < ir::infinity; }

}  // namespace mote::analysis
