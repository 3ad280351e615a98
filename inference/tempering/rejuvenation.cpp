#include "inference/tempering/rejuvenation.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

#include "inference/counts.hpp"

namespace mote::inference {
namespace {

constexpr double wanted_acceptance = 0.8;
// A move that does worse only served to shorten the steps, and is made again.
constexpr double useful_acceptance = 0.4;
constexpr int most_attempts = 24;
// Where the density jumps, long trajectories are rejected however fine their steps are.
constexpr double most_steps_over_jumps = 12;
// The distance travelled grows as this power of the time where a gradient buys the most squared distance.
constexpr double best_exponent = 0.6;
// Twice the moves take a random walk 1.41 times as far. Below this, it has filled the mode that it is in.
constexpr double saturated_growth = 1.12;
// A carrying walk takes about as many turns as a trajectory takes steps, within these.
constexpr double least_carries = 8;
constexpr double most_carries = 64;

// The mean distance in one row between each particle of `a` and the one `shift` places on in `b`.
// To have a value and to lack it are 1 apart.
double mean_distance(const Rows& a, const Rows& b, std::int64_t row, std::int64_t shift) {
  double sum = 0;
  for (std::int64_t i = 0; i + shift < a.count; ++i) {
    const double x = a(row, i);
    const double y = b(row, i + shift);
    sum += std::isnan(x - y) ? static_cast<double>(std::isnan(x) != std::isnan(y)) : std::abs(x - y);
  }
  return sum / static_cast<double>(std::max<std::int64_t>(a.count - shift, 1));
}

// The distance between neighbours among the particles that have the coordinate.
double step_scale(const Rows& rows, std::int64_t row) {
  double sum = 0;
  double count = 0;
  double last = std::numeric_limits<double>::quiet_NaN();
  for (std::int64_t i = 0; i < rows.count; ++i) {
    if (std::isnan(rows(row, i))) continue;
    if (!std::isnan(last)) {
      sum += std::abs(rows(row, i) - last);
      ++count;
    }
    last = rows(row, i);
  }
  return sum > 0 ? sum / count : 1;
}

// Follows how far each coordinate has come. Distances, unlike correlations, are not ruled by a few far particles.
class Drift {
 public:
  explicit Drift(Rows start) : start_(std::move(start)), earlier_(start_.rows()) {
    for (std::int64_t row = 0; row < start_.rows(); ++row) {
      const auto absent = std::ranges::count_if(std::span(start_.values).subspan(row * start_.count, start_.count),
                                                [](double x) { return std::isnan(x); });
      if (static_cast<double>(start_.count - absent) >= deciding_presence * static_cast<double>(start_.count))
        lagging_.push_back(row);
    }
  }

  // Keeps the coordinates that are neither far enough nor saturated, and returns the least share among them.
  double update(const Rows& now, unsigned moves, double wanted) {
    double slowest = 1;
    std::erase_if(lagging_, [&](std::int64_t row) {
      const double between = mean_distance(start_, now, row, 1);
      const double share = between > 0 ? mean_distance(start_, now, row, 0) / between : 1;
      const bool doubled = std::has_single_bit(moves);
      if (share >= wanted || (doubled && moves > 1 && share <= saturated_growth * earlier_[row])) return true;
      if (doubled) earlier_[row] = share;
      slowest = std::min(slowest, share);
      return false;
    });
    return slowest;
  }

  [[nodiscard]] const std::vector<std::int64_t>& lagging() const { return lagging_; }
  [[nodiscard]] const Rows& start() const { return start_; }

 private:
  Rows start_;
  std::vector<double> earlier_;
  std::vector<std::int64_t> lagging_;
};

// One slow coordinate hides among many fast ones, so trajectories are doubled for it, as long as that takes it further.
// In a funnel it does not, since there the energy limits each move.
class Stretch {
 public:
  [[nodiscard]] bool holds() const { return doublings_ > 0; }

  // After each move that leaves the smooth coordinate `row` behind.
  void consider(const Rows& before, const Rows& now, std::int64_t row, unsigned moves, Tuning& tuning) {
    constexpr unsigned first_doubling = 4;
    constexpr double worthwhile_gain = 1.3;
    if (row_ >= 0 && mean_distance(before, now, row_, 0) < worthwhile_gain * distance_) {
      tuning.steps /= 2;
      --doublings_;
      futile_ = true;
    }
    row_ = -1;
    if (futile_ || moves < first_doubling || moves % 2 != 0) return;
    row_ = row;
    distance_ = mean_distance(before, now, row, 0);
    tuning.steps *= 2;
    ++doublings_;
  }

 private:
  // The coordinate that the latest move was doubled for, if it was, and how far the move before took it.
  std::int64_t row_ = -1;
  double distance_ = 0;
  int doublings_ = 0;
  bool futile_ = false;
};

// Returns the share of faults. A trajectory is not shortened once a slow coordinate has made it `stretched`.
double leap(Ensemble& ensemble, double beta, double most_steps, Tuning& tuning, bool stretched) {
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    tuning.steps = std::clamp(tuning.steps, 1.0, ensemble.geometry().jumps ? most_steps_over_jumps : most_steps);
    ensemble.leap(beta, tuning.step_size, std::llround(tuning.steps));
    const double acceptance = ensemble.mean_mark(kernels::acceptance_mark);
    const double change =
        std::min(std::exp(1.25 * (acceptance - wanted_acceptance)), tuning.largest_step / tuning.step_size);
    tuning.step_size *= change;
    if (acceptance < useful_acceptance) continue;
    const double exponent = ensemble.mean_mark(kernels::outward_mark) / ensemble.mean_mark(kernels::travel_mark);
    const double lengthening =
        std::isnan(exponent) ? 1 : std::exp(std::clamp(1.5 * (exponent - best_exponent), -0.5, 0.6));
    tuning.steps *= (stretched ? std::max(lengthening, 1.0) : lengthening) / change;
    break;
  }
  return ensemble.mean_mark(kernels::fault_mark);
}

// Moves the coordinates from `first` on without gradients, and returns the share of faults. Rows that have once proved
// to depend on each other may not move together, and go one at a time from then on.
double walk(Ensemble& ensemble, double beta, std::int64_t first, std::span<const double> scales, Tuning& tuning) {
  constexpr double least_separate = 0.9;
  const kernels::Geometry& geometry = ensemble.geometry();
  double faults = 0;
  const auto visit = [&](std::int64_t from, std::int64_t end) {
    if (from == end) return;
    ensemble.walk(beta, from, end, scales);
    faults = std::max(faults, ensemble.mean_mark(kernels::fault_mark));
  };
  if (geometry.rowwise > 0 && tuning.rows_are_separate) {
    ensemble.move_rows(beta, scales);
    tuning.rows_are_separate = ensemble.mean_mark(kernels::separate_mark) >= least_separate;
    if (tuning.rows_are_separate) {
      visit(first, geometry.smooth);
      first = geometry.smooth + geometry.rowwise;
    }
  }
  visit(first, geometry.coordinates);
  return faults;
}

// After a carrying walk and a leap. Trajectories diverge in a carried neck only where it is narrow, so those that
// diverge in the wider half of the population have met something else.
double divergent_elsewhere(const Ensemble& ensemble) {
  const std::vector<double> narrowness = ensemble.marks(kernels::narrowness_mark);
  const std::vector<double> diverged = ensemble.marks(kernels::divergence_mark);
  std::vector<double> sorted = narrowness;
  const auto middle = sorted.begin() + std::ssize(sorted) / 2;
  std::ranges::nth_element(sorted, middle);
  double count = 0;
  for (std::size_t i = 0; i < diverged.size(); ++i) count += narrowness[i] >= *middle ? diverged[i] : 0;
  return count / static_cast<double>(sorted.end() - middle);
}

double stuck_share(const Rows& start, const Rows& now) {
  double stuck = 0;
  for (std::int64_t i = 0; i < now.count; ++i) stuck += static_cast<double>(start(0, i) == now(0, i));
  return stuck / static_cast<double>(now.count);
}

}  // namespace

Tuning::Tuning(std::int64_t dimension)
    : step_size(std::pow(static_cast<double>(std::max<std::int64_t>(dimension, 1)), -0.25)),
      steps(std::numbers::pi / 2 / step_size) {}

Mixing rejuvenate(Ensemble& ensemble, double beta, const Effort& effort, Tuning& tuning,
                  const std::function<void()>& moved) {
  const kernels::Geometry& geometry = ensemble.geometry();
  const std::int64_t first_walked = geometry.jumps && !ensemble.has_fitted_base() ? 0 : geometry.smooth;
  Drift drift(ensemble.coordinates());
  std::vector<double> scales(geometry.coordinates);
  const bool may_carry = geometry.leaders > 0 && (beta == 1 || !ensemble.has_fitted_base());
  for (std::int64_t row = may_carry ? 0 : first_walked; row < geometry.coordinates; ++row)
    scales[row] = step_scale(drift.start(), row);

  Mixing mixing;
  Stretch stretch;
  int carried = 0;
  Rows before = drift.start();
  for (unsigned moves = 1; !drift.lagging().empty() && std::cmp_less_equal(moves, effort.most_moves); ++moves) {
    const bool carries = may_carry && mixing.divergent > 0;
    if (carries) ensemble.carry(beta, std::llround(std::clamp(tuning.steps, least_carries, most_carries)), scales);
    mixing.faults = geometry.smooth > 0 ? leap(ensemble, beta, effort.most_steps, tuning, stretch.holds()) : 0;
    if (geometry.smooth > 0) {
      const double divergent = ensemble.mean_mark(kernels::divergence_mark);
      mixing.divergent += (divergent - mixing.divergent) * 2 / (moves + 1);
      if (carries) ++carried;
      mixing.blocked =
          carries ? std::lerp(mixing.blocked, divergent_elsewhere(ensemble), 2.0 / (carried + 1)) : mixing.divergent;
    }
    mixing.faults = std::max(mixing.faults, walk(ensemble, beta, first_walked, scales, tuning));
    moved();
    Rows now = ensemble.coordinates();
    mixing.slowest = drift.update(now, moves, effort.distance);
    if (geometry.smooth > 0) mixing.stuck = stuck_share(drift.start(), now);
    if (!drift.lagging().empty() && drift.lagging().front() < geometry.smooth) {
      stretch.consider(before, now, drift.lagging().front(), moves, tuning);
    }
    before = std::move(now);
  }
  return mixing;
}

}  // namespace mote::inference
