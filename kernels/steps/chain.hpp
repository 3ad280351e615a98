// The structure of a model as a series: the loops at which it is cut into steps, and the draws that stay fixed
// while those loops run.
#pragma once

#include <set>
#include <vector>

#include "kernels/expand/plan.hpp"

namespace mote::kernels {

// A family of more draws than this is part of the latent state, even if it is drawn before the series.
inline constexpr std::int64_t max_family_parameters = 64;

struct Chain {
  explicit Chain(const Plan& plan);

  // For each loop of the flow, whether every iteration starts a step. All particles share the test of such a loop.
  std::vector<bool> cut;
  // The last node after which a draw can still change a particle's state. Missing data changes none.
  int last_draw = analysis::none;
  // Whether some cut loop both draws and weighs, and whether what it draws matters to later iterations' weights.
  bool latent = false;
  bool carried = false;
  // Whether the series depends on a draw that it never renews.
  bool driven = false;
  // Whether a result does.
  bool remembers = false;
  // The sites of the series' such draws that can be moved from outside, and at most how many scalars they have.
  std::set<int> parameters;
  std::int64_t parameter_count = 0;
  int last_parameter = analysis::none;

  [[nodiscard]] bool in_series(const analysis::Flow& flow, int node) const;
};

// Whether the event is an observation, a factor or a condition.
bool weighs(const analysis::Event& event);

// Whether two nodes are the same function of the same values.
bool same_value(const analysis::Flow& flow, int a, int b);

// An integer as `slope * counter + rest`, where `rest` lies in the interval.
struct Line {
  double slope = 0;
  analysis::Interval rest;
};
Line line_of(const Plan& plan, int node, int counter);

}  // namespace mote::kernels
