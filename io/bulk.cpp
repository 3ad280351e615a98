#include "io/bulk.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <future>
#include <memory>
#include <thread>
#include <vector>

namespace mote::io {

std::size_t parts_for(std::size_t bytes) {
  constexpr std::size_t least_part = 1 << 20;
  if (bytes < 2 * least_part) return 1;
  return std::min<std::size_t>(bytes / least_part, std::clamp(std::thread::hardware_concurrency(), 1U, 16U));
}

void in_parallel(std::size_t parts, const std::function<void(std::size_t)>& work) {
  std::vector<std::future<void>> others;
  // Where no thread can be started, the deferred policy runs the part in get().
  for (std::size_t part = 1; part < parts; ++part) {
    others.push_back(std::async(std::launch::async | std::launch::deferred, work, part));
  }
  work(0);
  for (std::future<void>& other : others) other.get();
}

void populate(void* start, std::size_t bytes) {
  constexpr std::size_t block = 1 << 20;
  if (std::align(block, block, start, bytes) == nullptr) return;
  const std::size_t parts = parts_for(bytes);
  const std::size_t share = bytes / parts / block * block;
  // An older kernel refuses the advice, and the pages come on first use.
  in_parallel(parts,
              [&](std::size_t part) { madvise(static_cast<char*>(start) + part * share, share, MADV_POPULATE_WRITE); });
}

}  // namespace mote::io
