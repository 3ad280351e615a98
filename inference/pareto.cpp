#include "inference/pareto.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <span>

namespace mote::inference {
namespace {

constexpr double no_tail = -std::numeric_limits<double>::infinity();
constexpr std::size_t shortest_tail = 5;
// The largest weights of the parts are the largest of all only while the tail is a small share of the parts.
constexpr double parts_per_tail_weight = 10;
constexpr double longest_tail = 2000;
// Log weights that differ by less than this are one weight, rounded differently.
constexpr double tie = 1e-9;
// Excesses are at least this share of the largest, which keeps the products below in range.
constexpr double smallest_excess = 1e-100;

// The mean of log(1 - theta x), taking one logarithm for many factors.
double mean_log(double theta, std::span<const double> excesses) {
  double total = 0;
  double product = 1;
  for (const double excess : excesses) {
    product *= 1 - theta * excess;
    if (product < smallest_excess || product > 1 / smallest_excess) {
      total += std::log(product);
      product = 1;
    }
  }
  return (total + std::log(product)) / static_cast<double>(excesses.size());
}

// Zhang and Stephens (2009): the posterior mean of theta = -k / sigma over a grid. The excesses rise to 1.
double fit_shape(std::span<const double> excesses) {
  const auto count = static_cast<double>(excesses.size());
  const int points = 30 + static_cast<int>(std::sqrt(count));
  const double quartile = excesses[std::lround(count / 4) - 1];
  std::vector<double> thetas;
  std::vector<double> log_likelihoods;
  for (int j = 1; j <= points; ++j) {
    const double theta = 1 + (1 - std::sqrt(points / (j - 0.5))) / (3 * quartile);
    const double k = mean_log(theta, excesses);
    if (k == 0) continue;
    thetas.push_back(theta);
    log_likelihoods.push_back(count * (std::log(-theta / k) - k - 1));
  }
  const double best = std::ranges::max(log_likelihoods);
  double total = 0;
  double weighted = 0;
  for (std::size_t j = 0; j < thetas.size(); ++j) {
    const double weight = std::exp(log_likelihoods[j] - best);
    total += weight;
    weighted += weight * thetas[j];
  }
  // Vehtari and others shrink towards 0.5 with the weight of ten observations.
  return (count * mean_log(weighted / total, excesses) + 10 * 0.5) / (count + 10);
}

}  // namespace

double pareto_k(std::vector<double> log_weights, std::int64_t particles) {
  const auto all = static_cast<double>(particles);
  const auto parts = static_cast<double>(log_weights.size());
  const auto length = static_cast<std::size_t>(
      std::min({all / 5, 3 * std::sqrt(all), parts / (parts < all ? parts_per_tail_weight : 1), longest_tail}));
  std::erase(log_weights, no_tail);
  if (length < shortest_tail || log_weights.size() <= shortest_tail) return no_tail;

  const auto edge = log_weights.begin() + static_cast<std::ptrdiff_t>(std::min(length, log_weights.size() - 1));
  std::ranges::nth_element(log_weights, edge, std::greater());
  std::sort(log_weights.begin(), edge, std::greater());
  const double largest = log_weights.front();
  if (largest - log_weights[shortest_tail - 1] < tie) return no_tail;

  const double threshold = std::exp(*edge - largest);
  std::vector<double> excesses;
  for (auto weight = std::make_reverse_iterator(edge); weight != log_weights.rend(); ++weight) {
    if (*weight - *edge < tie) continue;
    excesses.push_back(std::max((std::exp(*weight - largest) - threshold) / (1 - threshold), smallest_excess));
  }
  return excesses.size() < shortest_tail ? no_tail : fit_shape(excesses);
}

}  // namespace mote::inference
