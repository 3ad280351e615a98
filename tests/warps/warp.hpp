// A warp on the CPU: 32 coroutines that take turns, each running until it next needs a value from the others.
#pragma once

#include <gtest/gtest.h>
#include <ucontext.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#include "kernels/population/team.hpp"

namespace mote::kernels {

class Warp {
 public:
  static Warp& only() {
    static Warp warp;
    return warp;
  }

  void run(std::function<void()> work) {
    work_ = std::move(work);
    for (Member& member : members_) {
      getcontext(&member.context);
      member.context.uc_stack = {.ss_sp = member.stack.data(), .ss_size = member.stack.size()};
      member.context.uc_link = &scheduler_;
      makecontext(&member.context, +[] { only().work_(); }, 0);  // NOLINT(cppcoreguidelines-pro-type-vararg)
    }
    for (waiting_ = warp_size; waiting_ == warp_size; posted_.swap(posting_)) {
      waiting_ = 0;
      // The members go in a different order each time, so that a missing barrier shows.
      std::ranges::shuffle(order_, random_);
      for (const int member : order_) swapcontext(&scheduler_, &members_[current_ = member].context);
    }
    ASSERT_EQ(waiting_, 0) << "some members returned while others wait for them";
  }

  [[nodiscard]] int current() const { return current_; }

  template <class Value>
  std::array<Value, warp_size> exchange(const Value& own) {
    static_assert(sizeof(Value) <= sizeof(Slot));
    std::memcpy(&posting_[current_], &own, sizeof own);
    ++waiting_;
    swapcontext(&members_[current_].context, &scheduler_);
    std::array<Value, warp_size> all{};
    for (int i = 0; i < warp_size; ++i) std::memcpy(static_cast<void*>(&all[i]), &posted_[i], sizeof own);
    return all;
  }

 private:
  using Slot = std::array<double, 16>;
  struct Member {
    ucontext_t context{};
    std::vector<char> stack = std::vector<char>(256 << 10);
  };

  Warp() { std::iota(order_.begin(), order_.end(), 0); }

  std::array<Member, warp_size> members_;
  std::array<int, warp_size> order_{};
  std::vector<Slot> posting_{warp_size};
  std::vector<Slot> posted_{warp_size};
  ucontext_t scheduler_{};
  std::function<void()> work_;
  std::mt19937 random_{1};
  int current_ = 0;
  int waiting_ = 0;
};

inline int member() { return Warp::only().current(); }

// As in CUDA, a member's number is taken modulo the size of the warp.
template <class Value>
Value held_by(int other, const Value& own) {
  return Warp::only().exchange(own)[static_cast<unsigned>(other) % warp_size];
}

inline unsigned votes(bool holds) {
  const std::array all = Warp::only().exchange(holds);
  unsigned bits = 0;
  for (unsigned i = 0; i < warp_size; ++i) bits |= static_cast<unsigned>(all[i]) << i;
  return bits;
}

inline void wait_for_team() { votes(true); }

inline bool arrives_last(int& arrivals, std::int64_t teams) {
  wait_for_team();
  const bool last = member() == 0 && ++arrivals == teams;
  if (last) arrivals = 0;
  return votes(last) != 0;
}

}  // namespace mote::kernels
