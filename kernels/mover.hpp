// A model compiled to move particles: with gradients in its smooth coordinates, and without in any.
// What a launch does to a particle depends only on the seed, the stream and the particle's place.
#pragma once

#include <functional>
#include <memory>
#include <mote/error.hpp>
#include <optional>
#include <string>
#include <vector>

#include "kernels/address.hpp"
#include "kernels/moves/move.hpp"

namespace mote::ir {
struct Program;
}

namespace mote::kernels {

enum class MoveKind : std::uint8_t { walk, hamiltonian, rows };

struct Geometry {
  std::int64_t coordinates = 0;
  // The first ones: continuous draws that every particle makes.
  std::int64_t smooth = 0;
  // Of those, the ones that decide how widely others are drawn.
  std::int64_t leaders = 0;
  // How many after the smooth ones a move of the rows takes; 0 if there is no such move.
  std::int64_t rowwise = 0;
  // Whether the checker finds that those can make the density jump.
  bool jumps = false;
  bool improper = false;
  bool has_evidence = true;
  // With the coordinates, a rough measure of what one run of the model costs.
  std::int64_t data_values = 0;
};

class Mover {
 public:
  Mover(std::shared_ptr<const ir::Program> program, Device& device);
  ~Mover();

  [[nodiscard]] Geometry geometry() const;
  [[nodiscard]] const std::vector<std::string>& columns() const;

  // Safe to call from several threads, each with its own queue. Hamiltonian moves need a smooth coordinate.
  void launch(Queue& queue, MoveKind kind, const Move& move, std::int64_t count) const;

  // Gives gradients more tape, unless they have all that they may.
  bool lengthen_tape();
  // These replay a walk, whose inputs are as they were.
  // Throws the Error that describes the particle's fault. If it only outgrew a table, the kernels are built again
  // with more coordinates or columns, and the run starts over.
  void resolve_fault(const Move& walk, std::int64_t place);
  [[nodiscard]] const Growths& growths() const;
  // Builds the kernels again with the room that an earlier run came to, if that run began as this one has.
  bool regrow(const Growths& growths);
  // For a walk in which all `count` particles died: names the observation that killed the last ones.
  [[nodiscard]] Error extinction(const Move& walk, std::int64_t count) const;
  // The observation or factor whose weights differ most between particles.
  [[nodiscard]] std::optional<Diagnostic> worst_observation(const Move& walk, std::int64_t count) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mote::kernels
