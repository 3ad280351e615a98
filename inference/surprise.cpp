#include "inference/surprise.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace mote::inference {
namespace {

// On linear Gaussian series, two errors cover the evidence less often than they should once a stretch adds this much
// more variance than is usual. Counting that twice mends it, up to the second limit.
constexpr double most_burst = 0.05;
constexpr double grave_burst = 0.12;
// Bursts that are a smaller share of the variance hide within the rest of the error.
constexpr double notable_share = 0.25;

}  // namespace

std::optional<Surprise> find_surprise(std::span<const Weighing> weighings, std::span<const double> variances) {
  if (variances.empty() || variances.back() <= most_burst) return std::nullopt;
  const std::int64_t count = std::ssize(variances);
  constexpr std::int64_t length = 8;
  std::vector<double> gains(count);
  for (std::int64_t i = 0; i < count; ++i) gains[i] = variances[i] - (i >= length ? variances[i - length] : 0);
  std::vector<double> sorted = gains;
  std::ranges::nth_element(sorted, sorted.begin() + count / 2);
  const double usual = count > 4 * length ? sorted[count / 2] : 0;

  double bursts = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    if (gains[i] - usual <= most_burst) continue;
    i = std::max_element(gains.begin() + i, gains.begin() + std::min(i + length, count)) - gains.begin();
    bursts += gains[i] - usual;
    i += length - 1;
  }
  if (bursts <= notable_share * variances.back()) return std::nullopt;
  const std::int64_t end = std::ranges::max_element(gains) - gains.begin() + 1;
  const auto worst = weighings.first(end).last(std::min(length, end));
  return Surprise{std::ranges::min(worst, {}, &Weighing::ess).step, 1 / gains[end - 1], bursts,
                  gains[end - 1] - usual > grave_burst};
}

Diagnostic surprise_warning(const Surprise& surprise) {
  return {.severity = Severity::warning,
          .message = fmt::format("the data surprise the model: a few steps left only about {:.0f} ancestors, so the "
                                 "log evidence may be too low by more than its error",
                                 std::max(surprise.ancestors, 1.0)),
          .notes = {"take more particles, or allow for outliers with a heavier tail"}};
}

}  // namespace mote::inference
