#include "inference/cluster/seat.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace mote::inference {
namespace {

std::vector<int> processors_of(pid_t process) {
  constexpr int most_processors = 8192;
  std::array<cpu_set_t, most_processors / CPU_SETSIZE> mask{};
  sched_getaffinity(process, sizeof(mask), mask.data());
  std::vector<int> allowed(most_processors);
  for (int i = 0; i < most_processors; ++i) allowed[i] = CPU_ISSET_S(i, sizeof(mask), mask.data()) ? 1 : 0;
  return allowed;
}

}  // namespace

std::vector<int> own_processors() { return processors_of(0); }

Seat seat_among(const std::vector<int>& users, int local_rank) {
  Seat seat{.local_rank = local_rank};
  const std::vector<int> own = own_processors();
  const std::vector<int> launchers = processors_of(getppid());
  double share = 0;
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (own[i] != 0) share += 1.0 / users[i];
    if (users[i] > 0) ++seat.busy_processors;
    if (users[i] == 0) seat.idle_processors += launchers[i];
  }
  constexpr double rounding = 1e-6;
  seat.threads = std::max(1, static_cast<int>(share + rounding));
  return seat;
}

}  // namespace mote::inference
