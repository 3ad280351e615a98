// Which draws a value can depend on.
#pragma once

#include <memory>
#include <vector>

#include "analysis/flow.hpp"

namespace mote::analysis {

class Provenance {
 public:
  // The program must outlive it.
  explicit Provenance(const ir::Program& program) : Provenance(std::make_shared<Flow>(program)) {}
  explicit Provenance(std::shared_ptr<const Flow> flow);

  // Whether it is the same in every particle: it is computed from no draw. The counter of a loop whose start
  // is shared is shared, and so is a shared value that is assigned under a random condition.
  [[nodiscard]] bool shared(const llvm::Value* value) const;
  [[nodiscard]] bool shared(int node) const { return !random_[node]; }

  // The sites of the draws that can change it, sorted. A draw stands for itself, and leads on through its
  // address and its predicate but not its parameters; an assignment leads on through its predicate too.
  [[nodiscard]] std::vector<int> draws(const llvm::Value* value) const;
  // The same for any of `nodes`, as events.
  [[nodiscard]] std::vector<int> events(const std::vector<int>& nodes) const;

 private:
  std::shared_ptr<const Flow> flow_;
  std::vector<bool> random_;
};

// The nodes that `node` is computed from, leaving aside the predicate of an assignment.
std::vector<int> inputs_of(const Flow& flow, int node);

// Up to `most` of the nodes that lead to `roots` by `inputs`, breadth first and starting with the roots.
std::vector<int> neighbourhood(std::vector<int> roots, std::size_t most,
                               const std::function<std::vector<int>(int)>& inputs);

// The draws, sizes and reads of data without values that lie nearest to `roots`, latest first.
std::vector<int> nearest_inputs(const Flow& flow, const std::vector<int>& roots);

// Marks what is computed from the `sources`, where `inputs` lists the nodes that one depends on.
std::vector<bool> spread(const Flow& flow, const std::vector<int>& sources,
                         const std::function<std::vector<int>(int)>& inputs);

// Walks back from `roots`, and calls `visit` once or more for each node on the way. It returns the nodes to go on
// to. A read at a constant index passes over writes at other constants, and `get` and `set` need no `visit`.
void trace_back(const Flow& flow, const std::vector<int>& roots, const std::function<std::vector<int>(int)>& visit);

}  // namespace mote::analysis
