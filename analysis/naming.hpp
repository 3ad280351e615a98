// Names for a program's values, as its author would write them.
#pragma once

#include <mote/check.hpp>
#include <string>

#include "analysis/assignment.hpp"

namespace mote::analysis {

class Names {
 public:
  explicit Names(const Flow& flow);

  // The first variable that holds the node's value, or nothing.
  [[nodiscard]] std::string variable(int node) const;
  // "x[3]" where the index is a constant, and else "x[t]", "x[t+1]" or "x[*]". Nothing if it has no address.
  [[nodiscard]] std::string address(const Event& event) const;
  [[nodiscard]] std::string address(const Event& event, std::span<const std::int64_t> indices) const;
  // The `others` give the sizes by which an element of a matrix is named.
  [[nodiscard]] std::string input(const Input& input, const Assignment& others) const;

 private:
  [[nodiscard]] std::string index(int node, int depth) const;
  [[nodiscard]] std::string datum(const Input& input, const Assignment& others) const;

  const Flow& flow_;
  std::unordered_map<int, int> definitions_;
};

}  // namespace mote::analysis
