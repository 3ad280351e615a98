// Puts a result's elements back together as arrays with named axes, as ArviZ wants them.
#pragma once

#include <mote/result.hpp>
#include <string>
#include <vector>

namespace mote::io {

struct Axis {
  // Empty if the model gives it none.
  std::string name;
  // The positions along it, as indices or as labels.
  std::vector<std::int64_t> indices;
  std::vector<std::string> labels;

  [[nodiscard]] std::size_t size() const { return indices.size() + labels.size(); }
  bool operator==(const Axis&) const = default;
};

template <typename Cell>
struct Grid {
  std::string name;
  std::vector<Axis> axes;
  // In row-major order.
  std::vector<Cell> cells;
};

// A cell is null where the result has no such element.
std::vector<Grid<const Summary*>> reported_grids(const Result& result);

// Missing values, and the gaps after short rows, are NaN.
Grid<double> observed_grid(const Result& result, const DataArray& array);

}  // namespace mote::io
