// A dependency graph as SVG.
#pragma once

#include <mote/query.hpp>

namespace mote::io {

// A row for each variable, in the order of the source and inside the boxes of its loops, with arcs from its parents.
std::string diagram(const Graph& graph);

}  // namespace mote::io
