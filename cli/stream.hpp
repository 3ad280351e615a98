// `mote run --stream`: an online filter between standard input and standard output.
#pragma once

#include <mote/filter.hpp>

#include "cli/command.hpp"

namespace mote::cli {

// Answers each row as it comes. A row that fails is reported and passed over, and sets the exit status.
Outcome follow_stream(Filter& filter, bool tells_seed);

}  // namespace mote::cli
