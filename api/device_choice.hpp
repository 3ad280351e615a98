// What `--device auto` means: the device on which the run ends sooner, counting the GPU's start-up.
#pragma once

#include <functional>
#include <mote/result.hpp>

namespace mote::api {

// `trial` runs the model with other options, and may throw an Error. It is called only for a large run, and
// only if `gpu_possible`.
DeviceKind choose_device(const RunOptions& options, const std::function<bool()>& gpu_possible,
                         const std::function<Result(const RunOptions&)>& trial);

}  // namespace mote::api
