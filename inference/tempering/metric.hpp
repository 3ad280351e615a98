// The linear map that makes a population look like a standard normal, from its positions and gradients.
//
// Its covariance is the geometric mean of the positions' covariance and the inverse of the gradients'. That minimises
// the Fisher divergence between the two, and is exact for a normal target as soon as there
// are more particles than dimensions.
#pragma once

#include <cstdint>
#include <vector>

namespace mote::inference {

// Some coordinates of some particles, as values[row * count + particle].
struct Rows {
  std::int64_t count = 0;
  std::vector<double> values;

  [[nodiscard]] std::int64_t rows() const { return std::ssize(values) / count; }
  [[nodiscard]] double operator()(std::int64_t row, std::int64_t particle) const {
    return values[row * count + particle];
  }
};

struct Metric {
  // As kernels::Move lays it out.
  std::vector<double> values;
  double log_determinant = 0;
};

enum class Purpose : std::uint8_t {
  moving,
  // A base must be as wide as the population in every coordinate, however sharp the gradients are.
  covering,
};

// How many values a metric has.
std::int64_t metric_size(std::int64_t dimension);

// Of as many leading rows of `positions` as `gradients` has.
Metric fit_metric(const Rows& positions, const Rows& gradients, Purpose purpose);

}  // namespace mote::inference
