// Messages between the processes of an MPI job. The MPI library is opened by the first Link, so that a run without
// one does not load it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "inference/cluster/seat.hpp"

namespace mote::inference {

// Starts MPI unless the program has, and then also ends it at exit. Throws if there is no MPI.
int world_rank();

// What the environment of `mpirun` or `srun` says, without MPI.
struct Launch {
  int rank = 0;
  int size = 1;
};
Launch launch_from_environment();

// A communicator of its own over all the ranks, which make and destroy it together. Only `take` waits.
class Link {
 public:
  enum class Tag : std::uint8_t { data, alarm, farewell };

  Link();
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] const Seat& seat() const { return seat_; }

  void post(int to, Tag tag, std::string bytes);
  // Whether all that was posted has left.
  [[nodiscard]] bool flush();
  // The tag of the oldest message from that rank, if one has arrived.
  [[nodiscard]] std::optional<Tag> peek(int from) const;
  [[nodiscard]] bool has_alarm() const;
  [[nodiscard]] std::string take(int from, Tag tag);

 private:
  struct State;
  std::unique_ptr<State> state_;
  int rank_ = 0;
  int size_ = 1;
  Seat seat_;
};

}  // namespace mote::inference
