// A program's obligations, less those that intervals settle.
#pragma once

#include "analysis/intervals.hpp"
#include "analysis/obligation.hpp"

namespace mote::analysis {

struct Task {
  Obligation obligation;
  // For Claim::distinct: the uses of the address's family that may collide with this one.
  std::vector<const Event*> earlier;
};

struct Agenda {
  std::int64_t settled = 0;
  // In program order, with each draw of the guide beside the model's draw of its family.
  std::vector<Task> open;
};

Agenda agenda_of(const Intervals& intervals, bool reverse);

// Whether these intervals alone show that the obligation is met.
bool is_settled(const Intervals& intervals, const Obligation& obligation, bool reverse);

// Whether the scalar draw's support holds every one of these values, whatever its arguments.
bool supports_all(const Intervals& intervals, const Event& draw, const Interval& values);

}  // namespace mote::analysis
