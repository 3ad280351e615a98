// Whether a GPU is worth asking for, and which.
#pragma once

#include <cstddef>

namespace mote::kernels {

// Whether an NVIDIA driver is installed. Unlike `cuda_available`, this does not start it.
bool cuda_driver_present();

// The calling thread's `cuda` device becomes the GPU at this place among those in sight, counted round and round.
void take_gpu(int place);

// Of the calling thread's `cuda` device, which is open.
std::size_t cuda_free_bytes();

}  // namespace mote::kernels
