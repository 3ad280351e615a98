#include "analysis/search/outcomes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace mote::analysis {

void Outcomes::propose() {
  proposed = event.length == none;
  whole = whole || (proposed && !event.proposal_density);
}

void Outcomes::choose(Chooser& chooser, std::span<double> outcome) const {
  Interval range = bounds;
  if (proposed && chooser.chance(0.6)) {
    range = chooser.chance(0.5) ? Interval{-ir::infinity, bounds.low} : Interval{bounds.high, ir::infinity};
    if (range.low == range.high) range = bounds;
  }
  if (leaning != 0 && event.length == none) {
    const double end = leaning < 0 ? range.low : range.high;
    const double other = leaning < 0 ? range.high : range.low;
    const double reach = std::isfinite(other) ? (other - end) / 20 : -leaning * 0.05;
    const double near =
        std::isfinite(end) ? end + (whole ? 0 : reach) : (std::isfinite(other) ? other : 0) + 3 * leaning;
    range = {std::min(end, near), std::max(end, near)};
  }
  const bool counts = event.length != none && !event.density;
  for (double& value : outcome) {
    value = whole || counts ? chooser.integer(range) : chooser.real(range);
    if (counts) range.high -= value;
  }
  if (counts && shares_a_total(event, bounds.high) && !outcome.empty()) {
    outcome.back() += range.high;
    std::swap(outcome.back(), outcome[chooser.below(outcome.size())]);
  }
  if (event.length != none) return;
  if (event.deterministic() && !proposed) outcome[0] = bounds.low;
  if (!atoms.empty() && chooser.chance(0.6)) {
    const double atom = atoms[chooser.below(atoms.size())];
    if (std::isfinite(atom) && (atom == bounds.low || atom == bounds.high || bounds.contains(atom))) outcome[0] = atom;
  }
}

void Outcomes::settle(Chooser& chooser, std::span<double> outcome, double noise) const {
  if (whole || !(proposed ? event.proposal_density && !event.proposal_atoms : event.continuous())) {
    if (whole) outcome[0] = std::round(outcome[0]);
    return;
  }
  for (double& value : outcome) {
    if (noise == 0) break;
    const double room = std::min({value - bounds.low, bounds.high - value, value != 0 ? std::abs(value) : 1});
    const double spacing = 4 * std::abs(std::nextafter(value, 0) - value);
    value += (chooser.chance(0.5) ? 1 : -1) * std::max(noise * std::abs(room) * (1 + chooser.uniform()), spacing);
  }
  if (!shares_a_total(event, bounds.high)) return;
  const double total = std::reduce(outcome.begin(), outcome.end());
  if (std::abs(total - bounds.high) < 1e-14) return;
  for (double& value : outcome) value *= bounds.high / total;
}

}  // namespace mote::analysis
