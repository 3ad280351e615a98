// Pearson's test of counts against probabilities.
#pragma once

#include <cmath>
#include <span>

namespace mote::ir::testing {

// The chi-squared statistic as a standard normal score, by Wilson and Hilferty's cube root. Neighbouring cells are
// pooled until each expects 20.
inline double misfit(std::span<const double> counts, std::span<const double> probabilities) {
  double total = 0;
  for (const double count : counts) total += count;
  double statistic = 0;
  double freedom = -1;
  double seen = 0;
  double expected = 0;
  double left = total;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    seen += counts[i];
    expected += total * probabilities[i];
    left -= total * probabilities[i];
    if (i + 1 < counts.size() && (expected < 20 || left < 20)) continue;
    statistic += (seen - expected) * (seen - expected) / expected;
    ++freedom;
    seen = expected = 0;
  }
  if (freedom == 0) return statistic < 1e-3 ? 0 : INFINITY;
  const double variance = 2 / (9 * freedom);
  return (std::cbrt(statistic / freedom) - 1 + variance) / std::sqrt(variance);
}

// A sound sampler exceeds this about three times in a million.
inline constexpr double most_misfit = 4.5;

}  // namespace mote::ir::testing
