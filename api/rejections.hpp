// Stan rejects a point at which an argument is invalid, where mote's own language stops.
#pragma once

#include <functional>

#include "api/compile.hpp"

namespace mote::api {

// Runs the model. If a Stan program stops at a fault that Stan would reject, runs it again with weight zero for such
// points or NaN for their generated quantities, and warns of the fault. Where no point is left, the fault is the error.
Result with_rejections(const Model& model, const Data& data, const RunOptions& options,
                       const std::function<Result(bool rejects)>& run);

}  // namespace mote::api
