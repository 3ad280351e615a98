// Importance sampling by hand, and the models that it suits.
#include <omp.h>

#include <array>
#include <numeric>

#include "peer.hpp"

namespace peer {
namespace {

struct Draw {
  double log_weight, value;
};

template <class Model>
Estimate importance(long n, Model draw) {
  double total = 0, weighted = 0;
#pragma omp parallel reduction(+ : total, weighted)
  {
    Rng rng(omp_get_thread_num());
#pragma omp for
    for (long i = 0; i < n; ++i) {
      const auto [log_weight, value] = draw(rng);
      const double w = std::exp(log_weight);
      total += w, weighted += w * value;
    }
  }
  return {std::log(total / n), weighted / total};
}

Estimate branching(long n, const Data& /*data*/) {
  return importance(n, [](Rng& rng) {
    const double s = 1 / rng.gamma(3), m = rng.uniform() < 0.5 ? rng.normal() : 1;
    return Draw{normal_lpdf(0.5, m, s), m};
  });
}

Estimate eight_schools(long n, const Data& data) {
  const Series &effect = data.at("y"), &sigma = data.at("sigma");
  double constant = 0;
  std::array<double, 8> precision{};
  for (int j = 0; j < 8; ++j) constant += normal_lpdf(0, 0, sigma[j]), precision[j] = 0.5 / (sigma[j] * sigma[j]);
  return importance(n, [&](Rng& rng) {
    const double mu = 5 * rng.normal(), tau = 5 * std::abs(rng.normal() / rng.normal());
    double log_weight = constant;
    for (int j = 0; j < 8; ++j) log_weight -= precision[j] * std::pow(effect[j] - mu - tau * rng.normal(), 2);
    return Draw{log_weight, mu};
  });
}

Estimate dose(long n, const Data& data) {
  const Series &x = data.at("x"), &y = data.at("y");
  return importance(n, [&](Rng& rng) {
    const double a = 2 * rng.normal(), b = 2 * rng.normal();
    double log_weight = 0;
    for (std::size_t i = 0; i < x.size(); ++i) log_weight -= std::log1p(std::exp((1 - 2 * y[i]) * (a + b * x[i])));
    return Draw{log_weight, b};
  });
}

Estimate pedestrian(long n, const Data& /*data*/) {
  return importance(n, [](Rng& rng) {
    const double start = 3 * rng.uniform();
    double position = start, distance = 0;
    while (position > 0 && distance < 10) {
      const double step = 2 * rng.uniform() - 1;
      position += step, distance += std::abs(step);
    }
    return Draw{normal_lpdf(1.1, distance, 0.1), start};
  });
}

// One particle at a time would read the whole matrix from memory for each, so a block of them shares each row.
Estimate regression(long n, const Data& data) {
  constexpr long columns = 20, block = 64;
  const Series &x = data.at("X"), &y = data.at("y"), &centre = data.at("centre");
  const double spread = data.at("spread")[0];
  Series log_weights((n + block - 1) / block * block), values(log_weights.size());
#pragma omp parallel for
  for (long first = 0; first < n; first += block) {
    Rng rng(first);
    alignas(64) std::array<std::array<double, block>, columns> beta{};
    alignas(64) std::array<double, block> sums{};
    for (long k = 0; k < columns; ++k) {
      for (long p = 0; p < block; ++p) {
        beta[k][p] = centre[k] + spread * rng.normal();
        sums[p] += normal_lpdf(beta[k][p], 0, 1) - normal_lpdf(beta[k][p], centre[k], spread);
      }
    }
    for (std::size_t i = 0; i < y.size(); ++i) {
      alignas(64) std::array<double, block> logits{};
#pragma omp simd
      for (long p = 0; p < block; ++p) {
#pragma GCC unroll 20
        for (long k = 0; k < columns; ++k) logits[p] += x[i * columns + k] * beta[k][p];
      }
#pragma omp simd
      for (long p = 0; p < block; ++p) sums[p] -= std::log(1 + std::exp((1 - 2 * y[i]) * logits[p]));
    }
    std::ranges::copy(sums, &log_weights[first]);
    std::ranges::copy(beta[0], &values[first]);
  }
  const double top = std::ranges::max(log_weights);
  double total = 0, weighted = 0;
  for (long p = 0; p < n; ++p) {
    const double w = std::exp(log_weights[p] - top);
    total += w, weighted += w * values[p];
  }
  return {top + std::log(total / n), weighted / total};
}

Estimate robust(long n, const Data& data) {
  const Series& y = data.at("y");
  Series x = data.at("x");
  const auto rows = static_cast<double>(x.size());
  const double mean = std::reduce(x.begin(), x.end()) / rows;
  for (double& value : x) value -= mean;
  const double sd = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / rows);
  for (double& value : x) value /= sd;
  return importance(n, [&](Rng& rng) {
    const double a = 0.5 * rng.normal(), b = 1 + 0.5 * rng.normal(), log_s = 0.3 * rng.normal();
    const double precision = 0.25 * std::exp(-2 * log_s);
    double sum = 0;
    for (std::size_t i = 0; i < x.size(); ++i) sum += std::log(1 + precision * std::pow(y[i] - a - b * x[i], 2));
    return Draw{rows * (std::log(0.375) - log_s) - 2.5 * sum, b};
  });
}

Estimate mixture(long n, const Data& data) {
  const Series& y = data.at("y");
  return importance(n, [&](Rng& rng) {
    std::array<double, 3> height{}, mean{}, curvature{};
    double total = 0;
    for (int k = 0; k < 3; ++k) {
      const double share = rng.gamma(10), precision = std::exp(-0.1 * rng.normal());
      total += share, height[k] = share * precision, curvature[k] = -0.5 * precision * precision;
      mean[k] = 3 * (k - 1) + 0.3 * rng.normal();
    }
    double log_weight = -static_cast<double>(y.size()) * (half_log_two_pi + std::log(total));
    for (const double seen : y) {
      double density = 0;
      for (int k = 0; k < 3; ++k) density += height[k] * std::exp(curvature[k] * std::pow(seen - mean[k], 2));
      log_weight += std::log(density);
    }
    return Draw{log_weight, mean[0]};
  });
}

Estimate rare_branch(long n, const Data& /*data*/) {
  return importance(n, [](Rng& rng) {
    const double load = std::exp(0.5 * rng.normal());
    double damage = 0;
    if (rng.uniform() < 0.01) {
      for (int cycle = 0; cycle < 200; ++cycle) damage = 0.98 * damage + load * std::exp(-4 + 0.5 * rng.normal());
    }
    return Draw{normal_lpdf(2.5, load + damage, 0.5), load};
  });
}

}  // namespace

Models importance_models() {
  return {{"branching", branching},   {"eight_schools", eight_schools}, {"dose", dose},
          {"pedestrian", pedestrian}, {"regression", regression},       {"robust", robust},
          {"mixture", mixture},       {"rare_branch", rare_branch}};
}

}  // namespace peer
