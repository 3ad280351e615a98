// Fills a model's data declarations from files, overrides and defaults.
#pragma once

#include <mote/data.hpp>
#include <mote/dataset.hpp>
#include <vector>

#include "io/files.hpp"

namespace mote::io {

// Throws an Error that names the place and the cause if anything is absent, malformed or out of bounds.
Dataset bind(const std::vector<DataDeclaration>& declarations, const Data& data);

}  // namespace mote::io
