// Laws written as text, such as "Truncated(Normal(0, 1), 9., inf)", and the reference values in references.txt.
#pragma once

#include <string>
#include <vector>

#include "ir/distribution.hpp"
#include "program.hpp"

namespace mote::ir::testing {

struct Text {
  explicit Text(const std::string& written);

  std::string written;
  // The text with a mark in place of each number. Laws of one shape run side by side in one kernel.
  std::string shape;
  std::vector<double> numbers;
};

// Takes the numbers from `read`. Where a parameter may be either, a number written with digits alone is an Int.
Law emit_law(Builder& builder, const Text& text, const Reader& read);
Outcome emit_outcome(Builder& builder, const Law& law, const Reader& read);

struct Reference {
  std::vector<double> x;
  double log_density;
  double log_cdf;
  double log_ccdf;
};

struct Case {
  Text text;
  std::vector<Reference> references;
};

// The cases of one shape that are meaningful in one precision.
struct Group {
  Precision precision;
  std::vector<Case> cases;
};
std::vector<Group> reference_groups();

}  // namespace mote::ir::testing
