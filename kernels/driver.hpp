// Whether a GPU is worth asking for.
#pragma once

namespace mote::kernels {

// Whether an NVIDIA driver is installed. Unlike `cuda_available`, this does not start it.
bool cuda_driver_present();

}  // namespace mote::kernels
