// A bootstrap filter by hand, and the models that it suits.
#include <omp.h>

#include <array>
#include <numbers>

#include "peer.hpp"

namespace peer {
namespace {

// Systematic resampling whenever the ESS falls below n / 2.
template <class Start, class Move, class Likelihood, class Value>
Estimate bootstrap(long n, std::size_t steps, Start start, Move move, Likelihood log_likelihood, Value value) {
  std::vector<Rng> rngs;
  rngs.reserve(omp_get_max_threads());
  for (int thread = 0; thread < omp_get_max_threads(); ++thread) rngs.emplace_back(thread);
  std::vector<decltype(start(rngs[0]))> state(n), next(n);
  Series w(n, 1.0), gain(n);
  for (auto& s : state) s = start(rngs[0]);
  double log_evidence = 0, total = n, squares = n;
  for (std::size_t t = 0; t < steps; ++t) {
    if (total * total / squares < n / 2.0) {
      double edge = w[0];
      const double offset = rngs[0].uniform(), stride = total / n;
      for (long i = 0, a = 0; i < n; ++i) {
        while (edge < (i + offset) * stride && a < n - 1) edge += w[++a];
        next[i] = state[a];
      }
      state.swap(next), std::fill(w.begin(), w.end(), 1.0), total = n;
    }
    const double scale = 1 / total;
    total = squares = 0;
#pragma omp parallel reduction(+ : total, squares)
    {
      Rng& rng = rngs[omp_get_thread_num()];
#pragma omp for schedule(static) nowait
      for (long i = 0; i < n; ++i) move(rng, state[i], t);
#pragma omp for simd schedule(static)
      for (long i = 0; i < n; ++i) gain[i] = std::exp(log_likelihood(state[i], t));
#pragma omp for schedule(static)
      for (long i = 0; i < n; ++i) w[i] *= gain[i] * scale, total += w[i], squares += w[i] * w[i];
    }
    log_evidence += std::log(total);
  }
  double weighted = 0;
  for (long i = 0; i < n; ++i) weighted += w[i] * value(state[i]);
  return {log_evidence, weighted / total};
}

constexpr auto itself = [](auto x) { return x; };

Series log_factorials(const Series& counts) {
  Series values(counts.size());
  for (std::size_t i = 0; i < counts.size(); ++i) {
    for (int k = 2; k <= counts[i]; ++k) values[i] += std::log(k);
  }
  return values;
}

Estimate nile(long n, const Data& data) {
  const Series& flow = data.at("flow");
  return bootstrap(
      n, flow.size(), [](Rng& rng) { return 1000 + 200 * rng.normal(); },
      [](Rng& rng, double& x, std::size_t) { x += 38.33 * rng.normal(); },
      [y = flow.data()](double x, std::size_t t) { return normal_lpdf(y[t], x, 122.88); }, itself);
}

Estimate volatility(long n, const Data& data) {
  const Series& returns = data.at("r");
  return bootstrap(
      n, returns.size(), [](Rng& rng) { return -1 + 0.8 * rng.normal(); },
      [](Rng& rng, double& h, std::size_t) { h = -1 + 0.97 * (h + 1) + 0.2 * rng.normal(); },
      [r = returns.data()](double h, std::size_t t) {
        return -0.5 * (r[t] * r[t] * std::exp(-h) + h) - half_log_two_pi;
      },
      itself);
}

Estimate flu(long n, const Data& data) {
  struct Outbreak {
    int susceptible, infected;
  };
  const Series &in_bed = data.at("in_bed"), constants = log_factorials(in_bed);
  const auto day = [](Rng& rng, Outbreak& o, std::size_t) {
    for (int quarter = 0; quarter < 4; ++quarter) {
      const int infected = rng.binomial(o.susceptible, 1 - std::exp(-1.9 * o.infected / 763 / 4));
      const int recovered = rng.binomial(o.infected, 1 - std::exp(-0.48 / 4));
      o = {o.susceptible - infected, o.infected + infected - recovered};
    }
  };
  return bootstrap(
      n, in_bed.size(), [](Rng&) { return Outbreak{762, 1}; }, day,
      [y = in_bed.data(), constant = constants.data()](const Outbreak& o, std::size_t t) {
        return y[t] * std::log(o.infected + 0.1) - (o.infected + 0.1) - constant[t];
      },
      [](Outbreak o) { return o.infected; });
}

Estimate hidden_markov(long n, const Data& data) {
  constexpr std::size_t states = 4;
  const Series& y = data.at("y");
  Series edges = data.at("transition"), emission(y.size() * states);
  for (std::size_t i = 0; i < edges.size(); ++i) edges[i] += i % states > 0 ? edges[i - 1] : 0;
  for (std::size_t i = 0; i < emission.size(); ++i) {
    emission[i] = normal_lpdf(y[i / states], data.at("level")[i % states], data.at("noise")[i % states]);
  }
  const auto jump = [edge = edges.data()](Rng& rng, int& z, std::size_t) {
    const double u = rng.uniform(), *row = edge + z * states;
    z = static_cast<int>(u > row[0]) + static_cast<int>(u > row[1]) + static_cast<int>(u > row[2]);
  };
  return bootstrap(
      n, y.size(), [](Rng&) { return 0; }, jump,
      [table = emission.data()](int z, std::size_t t) { return table[t * states + z]; }, itself);
}

Estimate state_space(long n, const Data& data) {
  constexpr std::size_t size = 20, padded = 24;
  using State = std::array<double, size>;
  const Series &q = data.at("Q"), &h = data.at("H"), &y = data.at("y");
  // By columns of whole vectors, so that a product is a sum of scaled columns.
  alignas(64) std::array<std::array<double, padded>, size> dynamics{}, factor{};
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < size; ++j) dynamics[j][i] = data.at("A")[i * size + j];
    for (std::size_t j = 0; j <= i; ++j) {
      double rest = q[i * size + j];
      for (std::size_t k = 0; k < j; ++k) rest -= factor[k][i] * factor[k][j];
      factor[j][i] = i == j ? std::sqrt(rest) : rest / factor[j][j];
    }
  }
  const auto normals = [](Rng& rng) {
    State z;
    for (double& value : z) value = rng.normal();
    return z;
  };
  struct Particle {
    State x;
    std::array<double, 2> sensed;
  };
  const auto move = [&](Rng& rng, Particle& p, std::size_t) {
    const State z = normals(rng);
    alignas(64) std::array<double, padded> next{};
#pragma omp simd
    for (std::size_t i = 0; i < padded; ++i) {
#pragma GCC unroll 20
      for (std::size_t j = 0; j < size; ++j) next[i] += dynamics[j][i] * p.x[j] + factor[j][i] * z[j];
    }
    double first = 0, second = 0;
    for (std::size_t i = 0; i < size; ++i) p.x[i] = next[i], first += h[i] * next[i], second += h[size + i] * next[i];
    p.sensed = {first, second};
  };
  return bootstrap(
      n, y.size() / 2, [&](Rng& rng) { return Particle{normals(rng), {}}; }, move,
      [y = y.data()](const Particle& p, std::size_t t) {
        return normal_lpdf(y[2 * t], p.sensed[0], 1) + normal_lpdf(y[2 * t + 1], p.sensed[1], 1);
      },
      [](const Particle& p) { return p.x[0]; });
}

Estimate age_groups(long n, const Data& data) {
  constexpr std::size_t groups = 4;
  struct Outbreak {
    std::array<int, groups> susceptible, infected, fresh;
  };
  const Series &size = data.at("size"), &cases = data.at("cases"), constants = log_factorials(cases);
  Series contact = data.at("contact");
  for (std::size_t i = 0; i < contact.size(); ++i) contact[i] /= size[i % groups];
  Outbreak start{};
  for (std::size_t g = 0; g < groups; ++g) start.susceptible[g] = static_cast<int>(size[g]) - 5, start.infected[g] = 5;
  const auto day = [&](Rng& rng, Outbreak& o, std::size_t) {
    for (std::size_t g = 0; g < groups; ++g) {
      double force = 0;
      for (std::size_t h = 0; h < groups; ++h) force += contact[g * groups + h] * o.infected[h];
      o.fresh[g] = rng.binomial(o.susceptible[g], 1 - std::exp(-force));
    }
    for (std::size_t g = 0; g < groups; ++g) {
      o.susceptible[g] -= o.fresh[g], o.infected[g] += o.fresh[g] - rng.binomial(o.infected[g], 0.2);
    }
  };
  const auto score = [y = cases.data(), constant = constants.data()](const Outbreak& o, std::size_t t) {
    double sum = 0;
#pragma GCC unroll 4
    for (std::size_t g = 0; g < groups; ++g) {
      const double rate = 0.1 * o.fresh[g] + 0.5;
      sum += y[t * groups + g] * std::log(rate) - rate - constant[t * groups + g];
    }
    return sum;
  };
  return bootstrap(
      n, cases.size() / groups, [&](Rng&) { return start; }, day, score,
      [](const Outbreak& o) { return o.infected[0]; });
}

Estimate localisation(long n, const Data& data) {
  constexpr std::size_t landmarks = 4;
  constexpr double concentration = 25;
  struct Pose {
    double x, y, heading, stride;
  };
  const Series& turn = data.at("turn");
  const double constant = std::log(2 * std::numbers::pi * std::cyl_bessel_i(0.0, concentration));
  const auto draw = [&](Rng& rng, Pose& p, std::size_t t) {
    p.heading += turn[t] + 0.05 * rng.normal(), p.stride = 1 + 0.1 * rng.normal();
  };
  // The stride is taken here, in the loop that is vectorised. GCC would merge a sine and cosine into a scalar call.
  const auto score = [constant, east = data.at("east").data(), north = data.at("north").data(),
                      ranges = data.at("ranges").data(),
                      bearings = data.at("bearings").data()](Pose& p, std::size_t t) {
    p.x += p.stride * std::cos(p.heading), p.y += p.stride * std::cos(p.heading - std::numbers::pi / 2);
    double sum = 0;
#pragma GCC unroll 4
    for (std::size_t l = 0; l < landmarks; ++l) {
      const double dx = east[l] - p.x, dy = north[l] - p.y;
      sum += normal_lpdf(ranges[t * landmarks + l], std::sqrt(dx * dx + dy * dy), 1) - constant +
             concentration * std::cos(bearings[t * landmarks + l] - std::atan2(dy, dx) + p.heading);
    }
    return sum;
  };
  return bootstrap(
      n, turn.size(), [](Rng& rng) { return Pose{rng.normal(), rng.normal(), 0.2 * rng.normal(), 0}; }, draw, score,
      [](const Pose& p) { return p.x; });
}

Estimate gillespie(long n, const Data& data) {
  struct Animals {
    double prey, predators;
  };
  const Series& seen = data.at("seen");
  const auto advance = [](Rng& rng, Animals& animals, std::size_t) {
    auto [prey, predators] = animals;
    for (double clock = 0;;) {
      const double births = 0.5 * prey, meals = 0.0025 * prey * predators;
      const double total = births + meals + 0.3 * predators + 1e-9;
      clock += rng.exponential() / total;
      if (clock >= 1) break;
      // Without branches, which the processor could not predict.
      const double pick = total * rng.uniform();
      const auto born = static_cast<int>(pick < births), lived = static_cast<int>(pick < births + meals);
      prey += 2 * born - lived, predators += 2 * lived - born - 1;
    }
    animals = {prey, predators};
  };
  return bootstrap(
      n, seen.size(), [](Rng&) { return Animals{50, 100}; }, advance,
      [y = seen.data()](const Animals& a, std::size_t t) { return normal_lpdf(y[t], a.prey, 20); },
      [](const Animals& a) { return a.prey; });
}

}  // namespace

Models filter_models() {
  return {{"nile", nile},
          {"volatility", volatility},
          {"flu", flu},
          {"hidden_markov", hidden_markov},
          {"state_space", state_space},
          {"age_groups", age_groups},
          {"localisation", localisation},
          {"gillespie", gillespie}};
}

}  // namespace peer
