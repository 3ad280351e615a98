// Data that reaches a stepped model one row at a time, through tables that are rings.
#pragma once

#include <span>
#include <vector>

#include "kernels/stepper.hpp"

namespace mote::kernels {

class Feed {
 public:
  // Throws unless the series reads only its own row and the `history` before it, and what precedes the series
  // reads only the rows before `first_row`.
  Feed(Stepper& stepper, std::int64_t first_row, std::int64_t history, std::int64_t longest_row);

  [[nodiscard]] bool reads(int declaration) const;
  // Gives the declaration its next row, in which NaN is missing. Another call replaces it, until `commit`.
  void write(int declaration, std::span<const double> values);
  void commit();

 private:
  struct Stream {
    int values = -1;
    int missing = -1;
    int row_starts = -1;
    // The values before this row, and with it.
    std::int64_t start = 0;
    std::int64_t end = 0;
  };
  template <class Element, class Convert>
  void put(int table, std::int64_t first, std::span<const double> values, const Convert& convert);

  Stepper* stepper_;
  std::vector<Stream> streams_;
  std::int64_t row_ = 0;
  std::vector<std::byte> scratch_;
};

}  // namespace mote::kernels
