// The check that comes before every run.
#pragma once

#include <mote/error.hpp>
#include <vector>

#include "ir/program.hpp"

namespace mote::api {

// Warnings about faults that the run may meet. Throws if a guide or a `via` proposal misses part of the support,
// because the run would then give a wrong answer without any sign.
std::vector<Diagnostic> check_before_run(const ir::Program& program);

}  // namespace mote::api
