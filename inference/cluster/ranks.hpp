// The processes that share a run. They form a binomial tree with rank 0 at its root, and talk only along its edges,
// so no rank has more than log2(size) neighbours.
//
// Every rank makes the same calls in the same order. One that fails alarms its neighbours, which fail in turn, and
// every wait listens for that, so no failure leaves a rank waiting.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "inference/cluster/link.hpp"
#include "inference/cluster/messages.hpp"

namespace mote::inference {

class Ranks {
 public:
  // This process alone, without MPI.
  Ranks() = default;

  // Calls `work` with all the ranks of the job. If it throws on any, all throw the Error of the lowest such rank.
  // A wait is an Error once `stop` is set.
  static void together(const std::function<void(const Ranks&)>& work, const std::atomic<bool>* stop = nullptr);

  [[nodiscard]] int rank() const { return link_ != nullptr ? link_->rank() : 0; }
  [[nodiscard]] int size() const { return link_ != nullptr ? link_->size() : 1; }
  [[nodiscard]] bool leads() const { return rank() == 0; }
  [[nodiscard]] Seat seat() const { return link_ != nullptr ? link_->seat() : Seat(); }
  // Where a rank's part of so many things begins. The first ranks get what does not divide.
  [[nodiscard]] std::int64_t share_start(std::int64_t count, int rank) const;

  // Throws if another rank has failed, unless this one is about to stop by itself. Only the thread that called
  // `together` may call it, or any of the following.
  void heed_alarm() const;

  // Leaves rank 0 with all the values merged. `merge(earlier, later)` gets the values of adjacent runs of ranks.
  template <class T, class Merge>
  void gather(T& value, const Merge& merge) const {
    for (const int child : children()) merge(value, unpack<T>(receive(child)));
    if (!leads()) send({parent()}, pack(value));
  }

  // Gives every rank the value of rank 0.
  template <class T>
  void broadcast(T& value) const {
    if (size() == 1) return;
    const std::string bytes = leads() ? pack(value) : receive(parent());
    send(children(), bytes);
    if (!leads()) value = unpack<T>(bytes);
  }

  // The value of each rank, on every rank.
  template <class T>
  [[nodiscard]] std::vector<T> exchange(const T& value) const {
    std::vector<T> all{value};
    gather(all, [](std::vector<T>& earlier, const std::vector<T>& later) {
      earlier.insert(earlier.end(), later.begin(), later.end());
    });
    broadcast(all);
    return all;
  }

 private:
  [[nodiscard]] int parent() const { return rank() & (rank() - 1); }
  [[nodiscard]] std::vector<int> children() const;
  void await(const std::function<bool()>& done) const;
  void send(const std::vector<int>& to, const std::string& bytes) const;
  [[nodiscard]] std::string receive(int from) const;
  void part(bool failed) const;

  Link* link_ = nullptr;
  const std::atomic<bool>* stop_ = nullptr;
};

}  // namespace mote::inference
