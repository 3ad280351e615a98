// Runs a formula over rows of numbers, one particle for each row.
#pragma once

#include <functional>
#include <vector>

#include "ir/memory.hpp"
#include "kernels/device.hpp"

namespace mote::ir::testing {

// Each call reads the row's next number, as a double.
using Reader = std::function<Real()>;
using Outputs = std::vector<Value>;
using Recipe = std::function<Outputs(Builder&, const Reader&)>;

// Numbers, row by row.
struct Table {
  std::size_t columns = 0;
  std::vector<double> cells;

  [[nodiscard]] std::size_t rows() const { return cells.size() / columns; }
  double operator()(std::size_t row, std::size_t column) const { return cells[row * columns + column]; }
};

struct Setting {
  Precision precision = Precision::f64;
  // Branching code can run only at width 1.
  Control control = Control::predicated;
  // By default the CPU's widest vectors, or the GPU if MOTE_TEST_DEVICE is cuda.
  int width = 0;
};

class Program {
 public:
  explicit Program(const Recipe& recipe, Setting setting = {});
  // Particle i reads row i modulo the number of rows. Its outputs come back as doubles.
  Table run(const std::vector<double>& input, std::size_t particles = 0);

 private:
  kernels::Device device_;
  kernels::Kernel kernel_;
  std::size_t inputs_ = 0;
  std::size_t outputs_ = 0;
};

}  // namespace mote::ir::testing
