// The device's side of population.hpp. steps.cpp is compiled once for the host and once for CUDA.
#pragma once

#include "kernels/population/sums.hpp"

namespace mote::kernels {

struct Work {
  Step step = Step::fold;
  std::int64_t items = 0;
  std::int64_t span = 0;

  // The batch, and whether it is the first, in which case the groups hold nothing yet.
  std::uint64_t seed = 0;
  std::int64_t first = 0;
  std::int64_t count = 0;
  double* log_weights = nullptr;
  const double* values = nullptr;
  std::int64_t stride = 0;
  bool fresh = false;

  int lanes = 1;
  std::int64_t groups = 0;
  std::int64_t columns = 0;
  Tally* tallies = nullptr;
  // [group][column].
  Moments* moments = nullptr;
  Strand* strands = nullptr;
};

void run_on_cpu(const Work& work);
void run_on_gpu(const Work& work, void* stream);

}  // namespace mote::kernels
