// The things that the checker must prove of a program.
#pragma once

#include <compare>
#include <cstdint>

#include "analysis/flow.hpp"

namespace mote::analysis {

enum class Claim : std::uint8_t {
  // A check's condition holds.
  holds,
  // A factor, or a value that is reported, observed or rounded, is not NaN; nor is a factor +inf.
  defined,
  // An observation that is reached can have a positive density.
  possible,
  // No earlier draw or observation had this address.
  distinct,
  // The proposal of a `via` draw covers the law, or with `reverse` the law covers the proposal.
  proposed,
  // The same for a draw in the guide, and the model's draw at its address.
  covered,
  // The other of model and guide draws this address too.
  matched,
};

struct Obligation {
  Claim claim = Claim::holds;
  // An index into Flow::events.
  int event = none;

  auto operator<=>(const Obligation&) const = default;
};

// Whether a law can put mass wherever another does, going by the kinds of their outcomes alone: one without a
// density never covers one with, and the same goes for single values that have a probability.
constexpr bool can_cover(bool atoms, bool density, bool other_atoms, bool other_density) {
  return (density || !other_density) && (atoms || !density || (other_density && !other_atoms));
}

inline bool can_cover(const Event& draw, const Event& other) {
  return draw.simplex == other.simplex && can_cover(draw.atoms, draw.density, other.atoms, other.density);
}

inline bool proposal_can_cover(const Event& draw, bool reverse) {
  return reverse ? can_cover(draw.atoms, draw.density, draw.proposal_atoms, draw.proposal_density)
                 : can_cover(draw.proposal_atoms, draw.proposal_density, draw.atoms, draw.density);
}

// What `possible` asks to be true.
inline int support_test(const Event& event) { return event.has_law() ? event.in_support : event.value; }

// What `defined` asks to be a number.
inline int defined_value(const Event& event) {
  if (event.is(ir::Operation::check)) return event.details[0];
  return event.has_law() ? event.outcome : event.value;
}

}  // namespace mote::analysis
