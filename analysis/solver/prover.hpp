// Asks the solver whether an obligation can be broken. No Z3 type shows here.
#pragma once

#include <memory>

#include "analysis/assignment.hpp"
#include "analysis/obligation.hpp"
#include "analysis/solver/knowledge.hpp"

namespace mote::analysis {

class Solver;

// Is there a run that breaks the obligation? For Claim::possible: one in which the observation has a density?
struct Question {
  Obligation obligation;
  // For `distinct`, the other use of the address; for `covered`, the model's draw.
  const Event* other = nullptr;
  // Only in this iteration of the loops around the event.
  std::optional<std::vector<std::int64_t>> counters;
  // Only whether the event can be reached.
  bool only_reach = false;
};

struct Answer {
  // There is no such run.
  bool never = false;
  // The inputs of what may be one. There is none if the solver gave up.
  std::optional<Assignment> hint;
  bool gave_up = false;
  // A higher level would ask the same.
  bool complete = false;
  std::vector<int> carried;
};

class Prover {
 public:
  // Each level takes in more of the program. The last ones look only for a run with loops of some length, and prove
  // nothing.
  static constexpr int proving_levels = 4;
  static constexpr int levels = 7;

  Prover(Knowledge& knowledge, bool reverse);
  ~Prover();

  // Limits the solver's steps from here on, over all levels and the search for invariants.
  void allow(std::uint64_t steps);
  // All its steps so far.
  [[nodiscard]] std::uint64_t taken() const;
  Answer ask(const Question& question, int level);
  // Looks for invariants of the loops that an answer depended on. Returns whether it learnt any.
  bool strengthen(const Question& question, const Answer& answer, int level);

 private:
  Solver& solver();

  Knowledge& knowledge_;
  bool reverse_;
  // Made on first use, because that takes milliseconds.
  std::unique_ptr<Solver> solver_;
};

}  // namespace mote::analysis
