#include "inference/tempering/survey.hpp"

#include <algorithm>
#include <cmath>

namespace mote::inference {
namespace {

// In nats. The centre is not quite the mode, nor the pilot's best particle quite the best.
constexpr double margin = 2;
constexpr double notable_share = 0.01;

}  // namespace

Known known_from(const Bridge& bridge, const Ensemble& pilot) {
  Known known{bridge.log_evidence, std::ranges::max(bridge.log_ratios)};
  const kernels::Geometry& geometry = pilot.geometry();
  // A funnel is far from log-concave, with one mode.
  if (geometry.smooth < geometry.coordinates || geometry.leaders > 0) return known;
  const Rows rows = pilot.coordinates();
  known.centre.resize(geometry.smooth);
  for (std::int64_t row = 0; row < geometry.smooth; ++row) {
    for (std::int64_t i = 0; i < rows.count; ++i) known.centre[row] += rows(row, i) / static_cast<double>(rows.count);
  }
  return known;
}

bool finds_better_fit(const Known& known, Ensemble& survey) {
  survey.draw(Ensemble::Faults::kill);
  const std::vector<double> log_likelihoods = survey.marks(kernels::log_ratio_mark);
  const double notable = std::max(known.best_log_likelihood + margin,
                                  known.log_evidence + std::log(notable_share * static_cast<double>(survey.count())));
  return std::ranges::any_of(log_likelihoods, [&](double value) { return value > notable; });
}

bool finds_other_slope(const Known& known, Ensemble& survey) {
  if (known.centre.empty()) return false;
  survey.draw(Ensemble::Faults::kill);
  const std::vector<double> log_likelihoods = survey.marks(kernels::log_ratio_mark);
  const std::vector<double> rises = survey.rises_towards(known.centre);
  for (std::size_t i = 0; i < rises.size(); ++i) {
    if (std::isfinite(log_likelihoods[i]) && rises[i] < -margin) return true;
  }
  return false;
}

}  // namespace mote::inference
