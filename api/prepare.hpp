// Runs a Stan program's transformed data block, once, so that what it computes is data to the model.
#pragma once

#include "api/compile.hpp"

namespace mote::api {

// The tree to lower with `options`, whose dataset gains the transformed data.
const ast::File& prepare(const Model& model, ir::LowerOptions& options);

}  // namespace mote::api
