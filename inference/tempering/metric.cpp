#include "inference/tempering/metric.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "kernels/moves/move.hpp"

namespace mote::inference {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// Sums of anything larger could overflow.
constexpr double largest_usable = 1e300;

// The particles whose numbers are all usable, a row each.
std::pair<MatrixXd, MatrixXd> usable(const Rows& positions, const Rows& gradients) {
  const Eigen::Map<const MatrixXd> x(positions.values.data(), gradients.count, gradients.rows());
  const Eigen::Map<const MatrixXd> g(gradients.values.data(), gradients.count, gradients.rows());
  std::vector<bool> kept(gradients.count, true);
  for (Eigen::Index j = 0; j < x.cols(); ++j) {
    for (Eigen::Index i = 0; i < x.rows(); ++i) {
      if (!(std::abs(x(i, j)) + std::abs(g(i, j)) < largest_usable)) kept[i] = false;
    }
  }
  std::vector<Eigen::Index> rows;
  for (Eigen::Index i = 0; i < x.rows(); ++i) {
    if (kept[i]) rows.push_back(i);
  }
  if (rows.empty()) return {MatrixXd::Zero(1, x.cols()), MatrixXd::Zero(1, x.cols())};
  return {x(rows, Eigen::all), g(rows, Eigen::all)};
}

// Centres the columns and scales each to variance 1, and returns the standard deviations that they had.
VectorXd standardise(MatrixXd& columns) {
  VectorXd spreads(columns.cols());
  for (Eigen::Index j = 0; j < columns.cols(); ++j) {
    columns.col(j).array() -= columns.col(j).mean();
    spreads[j] = columns.col(j).stableNorm() / std::sqrt(static_cast<double>(columns.rows()));
    if (spreads[j] > 0) columns.col(j) /= spreads[j];
  }
  return spreads;
}

// The ridge decides the directions that few particles leave unseen.
MatrixXd correlation_of(const MatrixXd& standardised) {
  constexpr double least_ridge = 1e-11;
  constexpr double safe_crowding = 0.15;
  const auto count = static_cast<double>(standardised.rows());
  const double excess = std::max(static_cast<double>(standardised.cols()) / count - safe_crowding, 0.0);
  MatrixXd correlation = standardised.transpose() * standardised / count;
  correlation.diagonal().setConstant(1 + least_ridge + excess * excess * excess * excess);
  return correlation;
}

// The lower Cholesky factor of the S for which S g S = x, or the identity if rounding leaves none.
MatrixXd factor_of_geometric_mean(const MatrixXd& x, const MatrixXd& g) {
  const Eigen::LLT<MatrixXd> root(g);
  const MatrixXd lower = root.matrixL();
  const MatrixXd right = x * lower;
  const Eigen::SelfAdjointEigenSolver<MatrixXd> inner(lower.transpose() * right);
  const double floor = inner.eigenvalues().maxCoeff() * 1e-17;
  MatrixXd half = inner.eigenvectors() * inner.eigenvalues().cwiseMax(floor).cwiseSqrt().cwiseSqrt().asDiagonal();
  root.matrixU().solveInPlace(half);
  const Eigen::LLT<MatrixXd> mean(half * half.transpose());
  const MatrixXd factor = mean.matrixL();
  const bool sound = root.info() == Eigen::Success && mean.info() == Eigen::Success && factor.allFinite();
  return sound ? factor : MatrixXd::Identity(x.rows(), x.cols());
}

void append(Metric& metric, const MatrixXd& matrix, std::int64_t rows) {
  const std::int64_t padded = kernels::padded_dimension(matrix.cols());
  const std::size_t start = metric.values.size();
  metric.values.resize(start + rows * padded);
  for (Eigen::Index i = 0; i < matrix.rows(); ++i) {
    for (Eigen::Index j = 0; j < matrix.cols(); ++j) metric.values[start + i * padded + j] = matrix(i, j);
  }
}

}  // namespace

std::int64_t metric_size(std::int64_t dimension) {
  const std::int64_t padded = kernels::padded_dimension(dimension);
  return padded * (1 + (dimension > kernels::max_dense_dimension ? 1 : 3 * padded));
}

Metric fit_metric(const Rows& positions, const Rows& gradients, Purpose purpose) {
  auto [x, g] = usable(positions, gradients);
  const Eigen::Index dimension = x.cols();
  Metric metric;
  append(metric, x.colwise().mean(), 1);

  VectorXd spreads = standardise(x);
  const VectorXd slopes = standardise(g);
  VectorXd scales(dimension);
  for (Eigen::Index j = 0; j < dimension; ++j) {
    if (spreads[j] == 0) spreads[j] = slopes[j] > 0 ? 1 / slopes[j] : 1;
    // Gradients can vary less than a smooth density allows only at a wall, or in a population that is still narrow.
    constexpr double widest = 10;
    scales[j] = std::min(std::sqrt(spreads[j]) / std::sqrt(slopes[j]),
                         widest * std::sqrt(static_cast<double>(dimension)) * spreads[j]);
  }
  if (dimension > kernels::max_dense_dimension) {
    const VectorXd& diagonal = purpose == Purpose::covering ? spreads : scales;
    append(metric, diagonal.transpose(), 1);
    metric.log_determinant = diagonal.array().log().sum();
    return metric;
  }

  // In units of `scales` the two matrices have the same diagonal.
  const VectorXd widths = spreads.cwiseQuotient(scales);
  MatrixXd factor = factor_of_geometric_mean(widths.asDiagonal() * correlation_of(x) * widths.asDiagonal(),
                                             widths.asDiagonal() * correlation_of(g) * widths.asDiagonal());
  // To stretch each coordinate by its sampling error would tilt the factor off a thin ridge.
  const double noise = 3 / std::sqrt(static_cast<double>(x.rows()));
  for (Eigen::Index j = 0; j < dimension; ++j) {
    factor.row(j) *= scales[j];
    const double stretch = spreads[j] / factor.row(j).norm();
    if (purpose == Purpose::covering && std::abs(std::log(stretch)) > noise) factor.row(j) *= stretch;
  }
  MatrixXd inverse = MatrixXd::Identity(dimension, dimension);
  factor.triangularView<Eigen::Lower>().solveInPlace(inverse);
  const std::int64_t padded = kernels::padded_dimension(dimension);
  append(metric, factor, padded);
  append(metric, factor.transpose(), padded);
  append(metric, inverse, padded);
  metric.log_determinant = factor.diagonal().array().log().sum();
  return metric;
}

}  // namespace mote::inference
