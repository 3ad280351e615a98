// The inputs of one concrete run, chosen when they are first read, with a way back to any earlier moment.
#pragma once

#include "analysis/assignment.hpp"
#include "analysis/search/chooser.hpp"

namespace mote::analysis {

class Inputs {
 public:
  // The pinned values are used in place of chosen ones.
  Inputs(const Flow& flow, Chooser& chooser, const Assignment& pinned, bool empty_arrays)
      : flow_(flow), chooser_(chooser), pinned_(pinned), empty_arrays_(empty_arrays) {}

  double size(int id);
  double element(int table, std::int64_t index);
  // Whether all the data so far is within its declared bounds.
  [[nodiscard]] bool valid() const { return invalid_from_ > order_.size(); }

  [[nodiscard]] const double* find(const Input& input) const;
  [[nodiscard]] const double* pinned(const Input& input) const;
  double keep(Input input, double value);
  [[nodiscard]] const Assignment& values() const { return values_; }

  [[nodiscard]] std::size_t moment() const { return order_.size(); }
  void return_to(std::size_t moment);

 private:
  double datum(const Input& input);
  double row_start(const Input& input);
  double named(const std::string& name);
  double evaluate(const Formula& formula);
  Interval declared(const DataDeclaration& declaration);
  double keep_within(Input input, const Interval& range, bool whole, bool is_size);

  const Flow& flow_;
  Chooser& chooser_;
  const Assignment& pinned_;
  bool empty_arrays_;
  Assignment values_;
  std::vector<Assignment::iterator> order_;
  std::size_t invalid_from_ = SIZE_MAX;
  int nesting_ = 0;
};

}  // namespace mote::analysis
