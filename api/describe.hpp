// What a result says about its model and data, whichever method made it.
#pragma once

#include <mote/result.hpp>

#include "ir/program.hpp"

namespace mote::api {

void describe_inputs(Result& result, const ir::Program& program, const Source& source);

std::string hash_of(const Source& source);

}  // namespace mote::api
