// A run as one HTML page, which has no scripts and loads nothing.
#pragma once

#include <mote/check.hpp>
#include <mote/query.hpp>
#include <mote/result.hpp>

namespace mote::io {

std::string report_page(const Source& source, const Result& result, const Graph& graph, const CheckReport& findings);

}  // namespace mote::io
