// Integer values as sums of multiples of loop counters and of values that are not such sums themselves.
#pragma once

#include <map>

#include "analysis/flow.hpp"

namespace mote::analysis {

struct Affine {
  // By node, its coefficient, which is not zero.
  std::map<int, std::int64_t> terms;
  std::int64_t constant = 0;

  bool operator==(const Affine&) const = default;
};

// The form of `node` as seen from `place`. A variable that every iteration steps by a constant is expressed by
// its loop's counter, wherever `place` is inside that loop and runs.
Affine affine_form(const Flow& flow, int node, int place);

// What a phi becomes in an iteration that runs: its next value, without the select that keeps finished lanes.
int advanced(const Flow& flow, int phi);

}  // namespace mote::analysis
