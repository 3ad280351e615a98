// Runs the items of a task. Only the sources that both devices compile include this, and each defines
// `perform(task, item)` for its tasks.
#pragma once

#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>

#include "kernels/population/team.hpp"
#include "kernels/population/vectors.hpp"

#ifdef __CUDACC__
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>

#include <mote/error.hpp>
#endif

namespace mote::kernels {

template <class Task>
struct Performer {
  Task task;
  MOTE_EVERYWHERE void operator()(std::int64_t item) const { perform(task, item); }
};

#ifdef __CUDACC__
inline constexpr int teams_in_block = 4;

// The last items come first: the model's kernel has just written them, so they are in the cache, and it will next
// read the first ones.
template <class Task>
__global__ void __launch_bounds__(teams_in_block* warp_size, 4)
    perform_in_teams(const __grid_constant__ Task task, std::int64_t items) {
  const std::int64_t team = std::int64_t{blockIdx.x} * teams_in_block + threadIdx.x / warp_size;
  if (team < items) perform(task, items - 1 - team);
}

// Thrust does not say which thread gets which item, so teams have a kernel of their own.
template <class Task>
void run_on_gpu(const Task& task, std::int64_t items, void* stream) {
  try {
    if constexpr (requires { Task::for_teams; }) {
      if (items == 0) return;
      const auto blocks = static_cast<unsigned>((items - 1) / teams_in_block + 1);
      perform_in_teams<<<blocks, teams_in_block * warp_size, 0, static_cast<cudaStream_t>(stream)>>>(task, items);
      thrust::cuda_cub::throw_on_error(cudaGetLastError());
    } else {
      thrust::for_each_n(thrust::cuda::par_nosync.on(static_cast<cudaStream_t>(stream)),
                         thrust::counting_iterator<std::int64_t>(0), items, Performer<Task>{task});
    }
  } catch (const thrust::system_error& error) {
    throw Error(std::string("CUDA cannot work on the particles: ") + error.what());
  }
}
#define MOTE_TASK(Task) template void run_on_gpu(const Task&, std::int64_t, void*)
#elif defined(MOTE_SIMULATED_WARPS)
#define MOTE_TASK(Task) static_assert(true)
#else
template <class Task>
MOTE_WIDEST_VECTORS [[gnu::flatten]] static void run_in_vectors(const Task& task, std::int64_t first,
                                                                std::int64_t end) {
  thrust::for_each_n(thrust::host, thrust::counting_iterator<std::int64_t>(first), end - first, Performer<Task>{task});
}

template <class Task>
void run_on_cpu(const Task& task, std::int64_t first, std::int64_t end) {
  run_in_vectors(task, first, end);
}
#define MOTE_TASK(Task) template void run_on_cpu(const Task&, std::int64_t, std::int64_t)
#endif

}  // namespace mote::kernels
