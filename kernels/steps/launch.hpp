// One particle's view of a step's launch: whose child it is, and the memory that it reads and writes.
#pragma once

#include <array>

#include "kernels/expand/particle.hpp"
#include "kernels/stepper.hpp"
#include "kernels/steps/coroutine.hpp"
#include "kernels/steps/protocol.hpp"

namespace mote::kernels {

// Making it emits the code that runs in every launch.
class Launch {
 public:
  Launch(ir::Builder& builder, Variant variant);

  [[nodiscard]] ir::Int integer(StepWord word) const;
  [[nodiscard]] ir::Value pointer(StepWord word) const;
  // Where this particle's element of a row or a column is, for elements of eight bytes.
  [[nodiscard]] ir::Int at(ir::Int row) const { return row * stride + place; }
  // Whether some of the lanes hold and the shared word lacks this launch's ticket.
  [[nodiscard]] ir::Bool is_first(ir::Bool lanes, StepWord array, ir::Int index) const;
  [[nodiscard]] Carrier carrier() const;

  Variant variant;
  ir::Int place;
  ir::Int stride;
  // Variant::nested.
  ir::Int island;
  ir::Int seed;
  // The particle whose draws this one makes.
  ir::Int target;
  // Where the launch resumes, the log weight that it has there, and the bits that start its random stream.
  ir::Int point;
  ir::Real log_weight;
  std::array<ir::Int, 2> bits;

 private:
  [[nodiscard]] ir::Int shared(ir::Int word) const;
  [[nodiscard]] ir::Int column_index(ir::Int column, ir::Machine type, ir::Int particle) const;
  void save_column(ir::Int column, ir::Value value) const;

  ir::Builder& builder_;
  ir::Bool gathers_;
  ir::Int entry_;
  ir::Int parent_;
};

}  // namespace mote::kernels
