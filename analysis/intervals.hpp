// An interval for every value of a program, by abstract interpretation (Cousot and Cousot, 1977) with branch
// refinement. Loops are followed iteration by iteration while a budget lasts, and are then widened.
//
// An interval holds in every live particle wherever the value matters: not in a lane that the predicates
// around it switch off, nor after the particle's weight became zero or it met a fault.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "analysis/narrowing.hpp"

namespace mote::analysis {

// Narrows the outcome of the draws of one site: all of them, or the one with these indices.
struct Mask {
  int site = none;
  std::optional<std::vector<std::int64_t>> indices;
  Interval range;
};

struct IntervalOptions {
  Arithmetic arithmetic = Arithmetic::machine;
  std::vector<Mask> masks;
  // How many instructions may be spent on following loops exactly.
  std::int64_t unrolling = 500;
};

// What became of an event over all its executions.
struct Visits {
  bool reached = false;
  // Its value, or for a draw or an observation whether the outcome is in the law's support, and the proposal's.
  Interval value;
  Interval in_proposal;
  // The indices of an execution in which that value is false in every particle.
  std::optional<std::vector<std::int64_t>> always_false;
};

struct Ranges {
  std::vector<Interval> values;
  std::vector<Visits> visits;
};

class Intervals {
 public:
  // The program must outlive it.
  explicit Intervals(const ir::Program& program, const IntervalOptions& options = {});
  Intervals(std::shared_ptr<const Flow> flow, const IntervalOptions& options);

  // For a handle, this holds every element of the array.
  [[nodiscard]] Interval of(const llvm::Value* value) const;
  // The same in the lanes where `predicate` holds.
  [[nodiscard]] Interval at(const llvm::Value* value, const llvm::Value* predicate) const;

  [[nodiscard]] const Interval& of(int node) const { return ranges_.values[node]; }
  [[nodiscard]] Interval at(int node, int predicate) const;
  [[nodiscard]] const Visits& visits(const Event& event) const { return ranges_.visits[(*flow_)[event.node].id]; }
  [[nodiscard]] const Flow& flow() const { return *flow_; }

 private:
  std::shared_ptr<const Flow> flow_;
  Arithmetic arithmetic_;
  Ranges ranges_;
};

}  // namespace mote::analysis
