// Global value numbering over the model and the guide together (Simpson's optimistic algorithm, 1996).
//
// Two nodes are congruent when they are the same function of the trace, the data and the counters of the loops
// around them. Draws at one address read one value, so a guide that branches as its model does needs no solver.
#pragma once

#include <unordered_map>
#include <vector>

#include "analysis/flow.hpp"

namespace mote::analysis {

class Congruence {
 public:
  explicit Congruence(const Flow& flow);

  [[nodiscard]] int class_of(int node);
  [[nodiscard]] bool same(int a, int b) { return class_of(a) == class_of(b); }
  // The same for values that are read at these places, which may lie after the values' loops.
  [[nodiscard]] bool same_at(int a, int a_place, int b, int b_place) { return seen(a, a_place) == seen(b, b_place); }
  // Whether the two events run in the same iterations of congruent loops, with one address.
  [[nodiscard]] bool coincide(const Event& a, const Event& b);
  // The class of the counter's value when the loop ends.
  [[nodiscard]] int ending(int loop);
  // Takes a node of the guide to equal one of the model, as a solver has shown. Later nodes are numbered again.
  void merge(int guide_node, int model_node);

 private:
  using Key = std::vector<std::int64_t>;
  struct Hash {
    std::size_t operator()(const Key& key) const;
  };

  int intern(Key key);
  int seen(int node, int place);
  int number(int node);
  int number_phi(int node);

  const Flow& flow_;
  std::unordered_map<Key, int, Hash> table_;
  std::vector<int> classes_;
  std::vector<int> depths_;
  // For each phi, the class that its next value had in the pass before.
  std::vector<int> assumed_;
  int numbered_ = 0;
};

}  // namespace mote::analysis
