// The intervals of one array's elements: one for each if the array is small, and else one for them all.
#pragma once

#include <vector>

#include "analysis/interval.hpp"

namespace mote::analysis {

class Elements {
 public:
  Elements() = default;
  Elements(const Interval& size, const Interval& fill, std::size_t most_apart);

  [[nodiscard]] Interval read(const Interval& index) const;
  // Adds `value` to what the elements at `index` may hold, or with `replace` overwrites them if that is one
  // known element. Returns whether any of them can now hold more than before.
  bool write(const Interval& index, const Interval& value, bool replace);
  [[nodiscard]] const Interval& all() const { return all_; }
  [[nodiscard]] std::size_t apart() const { return each_.size(); }

 private:
  [[nodiscard]] Interval valid(const Interval& index) const;

  Interval all_;
  // What wide writes may have put anywhere.
  Interval anywhere_;
  std::vector<Interval> each_;
};

}  // namespace mote::analysis
