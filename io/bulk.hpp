// Threads and memory for data of many megabytes.
#pragma once

#include <cstddef>
#include <functional>

namespace mote::io {

// How many threads work on so many bytes is worth, at least 1.
std::size_t parts_for(std::size_t bytes);

// Runs each part on a thread of its own, waits for all, and rethrows the exception of the first that threw.
void in_parallel(std::size_t parts, const std::function<void(std::size_t)>& work);

// Has the system supply the pages of fresh memory in batches, on several threads. Faulting them in one by one would
// take as long as parsing what goes into them, and huge pages are slower still in some virtual machines.
void populate(void* start, std::size_t bytes);

}  // namespace mote::io
