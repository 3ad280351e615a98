// Lists a program's obligations and settles each: by intervals, by a witness, or by the solver.
#pragma once

#include <mote/check.hpp>

#include "ir/program.hpp"

namespace mote::analysis {

CheckReport check(const ir::Program& program, const CheckOptions& options);

// The violations that show within about a millisecond, and every proposal that misses part of a support.
// Only a proposal that intervals cannot vouch for brings in the solver.
std::vector<Finding> check_quickly(const ir::Program& program);

}  // namespace mote::analysis
