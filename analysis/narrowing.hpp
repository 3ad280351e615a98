// Branch refinement: what the intervals of a program's values come to once some conditions are known.
#pragma once

#include <utility>
#include <vector>

#include "analysis/flow.hpp"
#include "analysis/interval.hpp"

namespace mote::analysis {

// Floating point in the program's precision; or the reals, with events of probability zero left out.
enum class Arithmetic : std::uint8_t { machine, exact };

// What `node` can hold when its exact result lies in `result`.
Interval rounded(const Node& node, const Interval& result, Arithmetic arithmetic);
// The members of `set` that a value like `node` can be.
Interval representable(const Node& node, const Interval& set, Arithmetic arithmetic);
// The value of a pure node from those of its operands.
Interval transfer(const Flow& flow, int node, const std::array<Interval, 3>& operands, Arithmetic arithmetic);

// Each call looks at a bounded number of nodes, so that a pass over the program stays linear.
class Narrowing {
 public:
  Narrowing(const Flow& flow, const std::vector<Interval>& values, Arithmetic arithmetic)
      : flow_(flow), values_(values), arithmetic_(arithmetic) {}

  // False if the condition cannot have that value.
  bool assume(int condition, bool truth = true);
  [[nodiscard]] Interval value(int node);
  [[nodiscard]] const std::vector<std::pair<int, Interval>>& narrowed() const { return narrowed_; }

 private:
  [[nodiscard]] const Interval& known(int node) const;
  Interval recompute(int node);
  bool restrict(int node, const Interval& set);
  bool restrict_logic(const Node& node, bool truth);
  bool restrict_comparison(const Node& node, bool truth);
  bool restrict_operands(const Node& node, const Interval& set);
  bool exclude(int node, const Interval& point);

  const Flow& flow_;
  const std::vector<Interval>& values_;
  Arithmetic arithmetic_;
  std::vector<std::pair<int, Interval>> narrowed_;
  int earliest_ = std::numeric_limits<int>::max();
  int visits_ = 0;
};

}  // namespace mote::analysis
