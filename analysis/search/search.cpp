#include "analysis/search/search.hpp"

#include <algorithm>

namespace mote::analysis {

Cast Search::cast_for(const Obligation& obligation) const {
  if (obligation.claim == Claim::covered && reverse_) return Cast::guide_then_model;
  if (obligation.claim == Claim::covered || obligation.claim == Claim::matched) return Cast::model_then_guide;
  return flow_.in_guide(flow_.events[obligation.event].node) ? Cast::guide : Cast::model;
}

void Search::note_observation(const Sighting& sighting, const Assignment& inputs) {
  constexpr std::size_t most_stuck = 8;
  const int event = sighting.obligation.event;
  std::map<Place, Witness>& stuck = stuck_[event];
  if (sighting.passed) {
    passed_[event].insert(sighting.counters);
    stuck.erase(sighting.counters);
  } else if (!stuck.contains(sighting.counters) && stuck.size() < most_stuck &&
             !(passed(event) && passed_[event].contains(sighting.counters))) {
    stuck[sighting.counters] = {sighting, inputs};
  }
}

bool Search::reproduces(const Witness& witness, Trial trial, int times, std::int64_t& steps) {
  trial.pinned = witness.inputs;
  trial.retry = false;
  bool seen = true;
  for (int time = 0; time < times && seen; ++time) {
    seen = false;
    steps += execute(flow_, provenance_, chooser_, trial, [&](const Sighting& sighting, const Assignment&) {
      seen = seen || sighting.obligation == witness.sighting.obligation;
      return !seen;
    });
  }
  return seen;
}

std::int64_t Search::run(const Trial& trial) {
  // Rounding noise hides a fault that rounding caused half of the time.
  constexpr int noisy_replays = 14;
  std::map<Obligation, Witness> found;
  std::int64_t steps =
      execute(flow_, provenance_, chooser_, trial, [&](const Sighting& seen, const Assignment& inputs) {
        if (!wanted_.contains(seen.obligation)) return true;
        if (seen.obligation.claim == Claim::possible) {
          note_observation(seen, inputs);
        } else if (!found.contains(seen.obligation)) {
          found[seen.obligation] = {seen, inputs};
        }
        return witnesses_.size() + found.size() < most_witnesses;
      });
  for (auto& [obligation, witness] : found) {
    Trial replay{.cast = trial.cast, .reverse = reverse_, .most_steps = trial.most_steps};
    if (!reproduces(witness, replay, 1, steps)) continue;
    replay.draw_noise = 1e-10;
    if (!reproduces(witness, replay, 3, steps)) continue;
    replay.rounding_noise = 1e-13;
    witness.robust = reproduces(witness, replay, noisy_replays, steps);
    if (witness.robust) wanted_.erase(obligation);
    if (witness.robust || !witnesses_.contains(obligation)) witnesses_[obligation] = std::move(witness);
  }
  return steps;
}

void Search::explore(int runs, std::int64_t steps) {
  // Arrays that are not empty make the more telling witnesses, so those come first.
  constexpr int runs_without_empty_arrays = 24;
  const std::int64_t steps_a_run = steps / 4;
  for (; runs > 0 && steps > 0 && !wanted_.empty() && witnesses_.size() < most_witnesses; --runs, ++runs_) {
    std::set<Cast> casts;
    for (const Obligation& obligation : wanted_) casts.insert(cast_for(obligation));
    for (const Cast cast : casts) {
      steps -= run({.cast = cast,
                    .reverse = reverse_,
                    .empty_arrays = runs_ >= runs_without_empty_arrays && runs_ % 2 == 0,
                    .leaning = runs_ % 3 == 2,
                    .most_steps = steps_a_run});
    }
  }
}

void Search::pursue(const Obligation& obligation, const Assignment& hint, std::int64_t steps) {
  constexpr int runs = 3;
  const Trial trial{.cast = cast_for(obligation), .reverse = reverse_, .pinned = hint, .most_steps = steps};
  for (int i = 0; i < runs && steps > 0 && wanted_.contains(obligation); ++i) steps -= run(trial);
}

const Witness* Search::witness(const Obligation& obligation) const {
  const auto found = witnesses_.find(obligation);
  return found != witnesses_.end() ? &found->second : nullptr;
}

std::vector<const Witness*> Search::stuck(int event) const {
  std::vector<const Witness*> witnesses;
  if (const auto found = stuck_.find(event); found != stuck_.end()) {
    for (const auto& [place, witness] : found->second) witnesses.push_back(&witness);
  }
  return witnesses;
}

}  // namespace mote::analysis
