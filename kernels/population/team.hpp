// A team works on one item together. On a GPU it is a warp, whose members take the item's elements in turn. On a CPU
// it is one thread, whose loops become vector instructions, and it needs none of this.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "kernels/population/sums.hpp"

#ifdef __CUDACC__
#include <cuda/atomic>
#endif

namespace mote::kernels {

inline constexpr int warp_size = 32;

#ifdef __CUDA_ARCH__

inline constexpr int team_size = warp_size;
inline constexpr unsigned whole_team = 0xffffffff;

MOTE_EVERYWHERE int member() { return static_cast<int>(threadIdx.x % team_size); }

// What another member holds. Like all that follows, every member must call it.
template <class Value>
MOTE_EVERYWHERE Value held_by(int other, const Value& own) {
  using Words = std::array<int, sizeof(Value) / sizeof(int)>;
  auto words = __builtin_bit_cast(Words, own);
  for (int& word : words) word = __shfl_sync(whole_team, word, other);
  return __builtin_bit_cast(Value, words);
}

// A bit for each member of whom it holds.
MOTE_EVERYWHERE unsigned votes(bool holds) { return __ballot_sync(whole_team, holds); }

MOTE_EVERYWHERE void wait_for_team() { __syncwarp(); }

// Whether this team is the last of `teams` to come by. If so, it sees what the others wrote, and the count starts over.
MOTE_EVERYWHERE bool arrives_last(int& arrivals, std::int64_t teams) {
  __syncwarp();
  bool last = false;
  if (member() == 0) {
    const cuda::atomic_ref<int, cuda::thread_scope_device> count(arrivals);
    last = count.fetch_add(1, cuda::memory_order_acq_rel) + 1 == teams;
    if (last) count.store(0, cuda::memory_order_relaxed);
  }
  __syncwarp();
  return votes(last) != 0;
}

#elif defined(MOTE_SIMULATED_WARPS)

// A test defines these, and so runs a GPU's code without one.
inline constexpr int team_size = warp_size;
int member();
template <class Value>
Value held_by(int other, const Value& own);
unsigned votes(bool holds);
void wait_for_team();
bool arrives_last(int& arrivals, std::int64_t teams);

#else

inline constexpr int team_size = 1;

MOTE_EVERYWHERE int member() { return 0; }
template <class Value>
MOTE_EVERYWHERE Value held_by(int /*other*/, const Value& own) {
  return own;
}
MOTE_EVERYWHERE unsigned votes(bool holds) { return static_cast<unsigned>(holds); }
MOTE_EVERYWHERE void wait_for_team() {}
MOTE_EVERYWHERE bool arrives_last(int& /*arrivals*/, std::int64_t /*teams*/) { return false; }

#endif

MOTE_EVERYWHERE int count_of(unsigned votes) {
#ifdef __CUDA_ARCH__
  return __popc(votes);
#else
  return team_size == 1 ? static_cast<int>(votes) : std::popcount(votes);
#endif
}

// Gives every member the same result, if `combine` is commutative.
template <class Value, class Combine>
MOTE_EVERYWHERE Value across_team(Value value, const Combine& combine) {
  for (int half = team_size / 2; half > 0; half /= 2) value = combine(value, held_by(member() ^ half, value));
  return value;
}

MOTE_EVERYWHERE double team_sum(double value) {
  return across_team(value, [](double a, double b) { return a + b; });
}

MOTE_EVERYWHERE double team_max(double value) {
  return across_team(value, [](double a, double b) { return b > a ? b : a; });
}

// `total` with the values of the members up to this one. Afterwards `total` includes them all.
MOTE_EVERYWHERE double running_sum(double value, double& total) {
  for (int gap = 1; gap < team_size; gap *= 2) {
    const double earlier = held_by(member() - gap, value);
    value += member() >= gap ? earlier : 0;
  }
  value += total;
  total = held_by(team_size - 1, value);
  return value;
}

// each.hpp defines these for each task.
template <class Task>
void run_on_cpu(const Task& task, std::int64_t first, std::int64_t end);
template <class Task>
void run_on_gpu(const Task& task, std::int64_t items, void* stream);

}  // namespace mote::kernels
