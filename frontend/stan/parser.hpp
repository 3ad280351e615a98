// Stan's text to its syntax tree. Every fault is an Error that points at its place.
#pragma once

#include "frontend/stan/syntax.hpp"

namespace mote::frontend::stan {

Program parse(const std::shared_ptr<const Source>& source);

}  // namespace mote::frontend::stan
