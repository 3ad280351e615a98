// A model compiled to run forwards, with its guide fused in front: each particle gives one log weight and
// the values that the model reports. A particle's result depends only on the seed and on its number.
#pragma once

#include <cstdint>
#include <memory>
#include <mote/error.hpp>
#include <optional>
#include <string>
#include <vector>

#include "kernels/address.hpp"

namespace mote::ir {
struct Module;
struct Program;
}  // namespace mote::ir

namespace mote::kernels {

class Device;
class Queue;

// One launch. The pointers are to device memory, with room for `count` rounded up to the device's padding.
struct Batch {
  std::uint64_t seed = 0;
  // The particles are first, first + 1, ..., or those that `numbers` lists if it is not null.
  std::int64_t first = 0;
  const std::int64_t* numbers = nullptr;
  std::int64_t count = 0;
  // -inf for a dead particle, and NaN for one that met a fault.
  double* log_weights = nullptr;
  // values[column * stride + i]: NaN where particle i lacks the value, and anything if its weight is not positive.
  double* values = nullptr;
  std::int64_t stride = 0;
  // If not, the particles are known to live, and their log weights mean nothing.
  bool weighs = true;
};

class Simulation {
 public:
  Simulation(std::shared_ptr<const ir::Program> program, Device& device);
  ~Simulation();

  // The name of each column. A column that no particle fills is not part of the result.
  [[nodiscard]] const std::vector<std::string>& columns() const;
  // If not, every particle is the same and one gives the exact answer.
  [[nodiscard]] bool is_random() const;

  // Safe to call from several threads, each with its own queue.
  void launch(Queue& queue, const Batch& batch) const;

  // Replays a particle whose log weight was NaN, and throws the Error that describes its fault. If the particle
  // only outgrew a table, the kernel is built again with more room and perhaps more columns, and the run starts over.
  void resolve_fault(std::uint64_t seed, std::int64_t particle);
  [[nodiscard]] const Growths& growths() const;
  // Builds the kernel again with the room that an earlier run came to, if that run began as this one has.
  bool regrow(const Growths& growths);
  // For a run in which all `count` particles died: names the observation that killed the last ones.
  [[nodiscard]] Error extinction(std::uint64_t seed, std::int64_t count) const;
  // The observation or factor whose weights differ most between particles, as a message that names and points at it.
  [[nodiscard]] std::optional<Diagnostic> worst_observation(std::uint64_t seed, std::int64_t count) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The kernel that a Simulation would compile.
ir::Module simulation_kernel(std::shared_ptr<const ir::Program> program);

}  // namespace mote::kernels
