// The device's side of population.hpp. steps.cpp is compiled once for the host and once for CUDA.
#pragma once

#include "kernels/population/team.hpp"

namespace mote::kernels {

// A CPU runs this many strands in its vectors.
inline constexpr int cpu_group_lanes = 16;

struct Work {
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

// Item i folds the batch into group i.
struct Fold : Work {
  static constexpr bool for_teams = true;
};
// Item i gives group i the fault of group i + span, if that is lower.
struct MergeFaults : Work {};
// Item i adds the sums of group i + span to those of group i.
struct MergeSums : Work {};
// Item i merges the strands i + span, i + 2 span, ... into strand i.
struct ThinStrands : Work {};

}  // namespace mote::kernels
