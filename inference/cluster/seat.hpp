// How the ranks on one machine share its processors, from the affinity that their launcher gave them.
#pragma once

#include <vector>

namespace mote::inference {

struct Seat {
  int local_rank = 0;
  // Each processor that the rank may use, divided by the number of ranks that may use it.
  int threads = 1;
  // The processors that the launcher may use and no rank may.
  int idle_processors = 0;
  int busy_processors = 0;
};

// 1 for each processor that this process may use, and 0 for the others. It is as long on every machine.
std::vector<int> own_processors();

// `users` is the sum of own_processors() over the ranks of this machine.
Seat seat_among(const std::vector<int>& users, int local_rank);

}  // namespace mote::inference
