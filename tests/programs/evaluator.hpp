// A plain tree-walking evaluator for the programs of generator.hpp. It shares only the parser with the compiler.
#pragma once

#include <functional>
#include <map>

#include "frontend/ast.hpp"

namespace mote::testing {

struct Evaluation {
  // -inf if the particle died, and NaN if it met a fault.
  double log_weight = 0;
  // Results and records, by name.
  std::map<std::string, double> values;
};

// `drawn` gives the value at an address.
Evaluation evaluate(const ast::File& file, const std::function<double(const std::string&)>& drawn);

}  // namespace mote::testing
