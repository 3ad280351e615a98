// A linear Gaussian series, and the exact answers for it: the Kalman filter and the Rauch-Tung-Striebel smoother.
#pragma once

#include <cmath>
#include <mote/model.hpp>
#include <numbers>
#include <random>
#include <vector>

namespace mote::testing {

inline constexpr const char* linear_model = R"(
data y: real[T]
x ~ Normal(0, 1)
for t in range(T) do
  x ~ Normal(0.9 * x, 0.5)
  y[t] ~ Normal(x, 1)
  record x
return last = x
)";

struct Linear {
  double persistence = 0.9;
  double drift = 0.5;
  double noise = 1;
};

inline std::vector<double> simulate(std::size_t steps, std::uint64_t seed, const Linear& law = {}) {
  std::mt19937_64 random(seed);
  std::normal_distribution normal;
  std::vector<double> series(steps);
  double x = normal(random);
  for (double& y : series) {
    x = law.persistence * x + law.drift * normal(random);
    y = x + law.noise * normal(random);
  }
  return series;
}

struct Gaussian {
  double mean = 0;
  double variance = 1;
};

struct Kalman {
  // NaN is a missing observation.
  explicit Kalman(const std::vector<double>& series, const Linear& law = {}) {
    std::vector<Gaussian> predicted;
    Gaussian x;
    for (const double y : series) {
      x = {law.persistence * x.mean, law.persistence * law.persistence * x.variance + law.drift * law.drift};
      predicted.push_back(x);
      if (!std::isnan(y)) {
        const double spread = x.variance + law.noise * law.noise;
        log_evidence -= (std::log(2 * std::numbers::pi * spread) + (y - x.mean) * (y - x.mean) / spread) / 2;
        x = {x.mean + x.variance / spread * (y - x.mean), x.variance * (1 - x.variance / spread)};
      }
      filtered.push_back(x);
    }
    smoothed = filtered;
    for (std::size_t t = series.size() - 1; t-- > 0;) {
      const double gain = law.persistence * filtered[t].variance / predicted[t + 1].variance;
      smoothed[t].mean += gain * (smoothed[t + 1].mean - predicted[t + 1].mean);
      smoothed[t].variance += gain * gain * (smoothed[t + 1].variance - predicted[t + 1].variance);
    }
  }

  double log_evidence = 0;
  std::vector<Gaussian> filtered;
  std::vector<Gaussian> smoothed;
};

// How well stated errors describe the true ones.
class Coverage {
 public:
  void add(double error, double stated) {
    ++count_;
    covered_ += std::abs(error) <= 2 * stated ? 1 : 0;
    squared_errors_ += error * error;
    squared_stated_ += stated * stated;
  }
  [[nodiscard]] double share() const { return covered_ / count_; }
  // The stated error over the true one, both as root mean squares.
  [[nodiscard]] double width() const { return std::sqrt(squared_stated_ / squared_errors_); }

 private:
  double count_ = 0;
  double covered_ = 0;
  double squared_errors_ = 0;
  double squared_stated_ = 0;
};

// Of the evidence and of every filtered and smoothed mean, over runs of `linear_model`.
struct Coverages {
  void add(const Result& result, const Kalman& exact) {
    evidence.add(result.log_evidence - exact.log_evidence, result.log_evidence_se);
    last.add(result.variables[0].mean - exact.filtered.back().mean, result.variables[0].mcse);
    for (std::size_t t = 0; t < exact.filtered.size(); ++t) {
      filtered.add(result.filtered[t].mean - exact.filtered[t].mean, result.filtered[t].mcse);
      smoothed.add(result.variables[t + 1].mean - exact.smoothed[t].mean, result.variables[t + 1].mcse);
    }
  }

  Coverage evidence;
  Coverage last;
  Coverage filtered;
  Coverage smoothed;
};

}  // namespace mote::testing
