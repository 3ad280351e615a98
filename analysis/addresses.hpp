// A cheap test, without a solver, of whether one run can use an address twice. It never misses a repeat, and
// clears the ordinary cases: indices that determine the counters, exclusive branches and disjoint indices.
#pragma once

#include <map>
#include <set>
#include <string>

#include "analysis/intervals.hpp"

namespace mote::analysis {

// The families (ir::Address::family) of the draws and observations in `function`, or with `records` of its
// records, in which an address may repeat.
std::set<std::string> repeatable_families(const ir::Program& program, llvm::Function& function,
                                          const Intervals& intervals, bool records);

using Families = std::map<std::string, std::vector<const Event*>>;
// The events among those nodes by family, in program order.
Families families_in(const Flow& flow, Range function, bool records = false);

// Calls `visit` with each pair of one family's events, the earlier first and perhaps both the same, that this
// test cannot tell apart, until it returns false. Returns false if it did, or if `most_pairs` was not enough.
bool for_each_overlap(const Intervals& intervals, const std::vector<const Event*>& family, std::size_t most_pairs,
                      const std::function<bool(const Event&, const Event&)>& visit);

}  // namespace mote::analysis
