// The search for witnesses: seeded random runs, and runs from the values that the solver suggests. A witness is
// kept only if running it again shows the same fault, also with its continuous draws moved a little, so that it
// stands for a set of traces of positive probability.
#pragma once

#include <set>

#include "analysis/search/execution.hpp"

namespace mote::analysis {

struct Witness {
  Sighting sighting;
  Assignment inputs;
  // The fault shows however the arithmetic rounds, so it is one over the reals too.
  bool robust = false;
};

class Search {
 public:
  Search(const Flow& flow, const Provenance& provenance, bool reverse)
      : flow_(flow), provenance_(provenance), chooser_(flow), reverse_(reverse) {}

  // Looks for witnesses to these from now on.
  void want(const Obligation& obligation) { wanted_.insert(obligation); }
  void forget(const Obligation& obligation) { wanted_.erase(obligation); }

  // Makes up to `runs` random runs, within a number of instructions in all.
  void explore(int runs, std::int64_t steps);
  // Runs from these values, with the rest chosen at random.
  void pursue(const Obligation& obligation, const Assignment& hint, std::int64_t steps);

  [[nodiscard]] const Witness* witness(const Obligation& obligation) const;
  // The executions of an observation that were seen to have zero density, and never seen not to.
  [[nodiscard]] std::vector<const Witness*> stuck(int event) const;
  [[nodiscard]] bool passed(int event) const { return passed_.contains(event); }

  // The search ends at this many witnesses.
  static constexpr std::size_t most_witnesses = 250;

 private:
  using Place = std::vector<std::int64_t>;

  [[nodiscard]] Cast cast_for(const Obligation& obligation) const;
  std::int64_t run(const Trial& trial);
  void note_observation(const Sighting& sighting, const Assignment& inputs);
  bool reproduces(const Witness& witness, Trial trial, int times, std::int64_t& steps);

  const Flow& flow_;
  const Provenance& provenance_;
  Chooser chooser_;
  bool reverse_;
  int runs_ = 0;
  std::set<Obligation> wanted_;
  std::map<Obligation, Witness> witnesses_;
  std::map<int, std::set<Place>> passed_;
  std::map<int, std::map<Place, Witness>> stuck_;
};

}  // namespace mote::analysis
