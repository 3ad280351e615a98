// The speed suite's models as a careful C++ user would write them by hand: one loop per model,
// xoshiro256++, Boost's ziggurat and BTRD samplers, OpenMP threads, double precision.
// Usage: peer_native MODEL PARTICLES DATA_DIR. Prints one JSON line.
#include <omp.h>

#include <algorithm>
#include <bit>
#include <boost/random/binomial_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <nlohmann/json.hpp>
#include <numbers>
#include <random>
#include <string>
#include <vector>

namespace {

struct alignas(64) Rng {
  using result_type = std::uint64_t;
  std::uint64_t s[4];
  explicit Rng(std::uint64_t seed) { std::generate(s, s + 4, std::mt19937_64(seed)); }
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }
  result_type operator()() {
    const auto result = std::rotl(s[0] + s[3], 23) + s[0];
    const auto t = s[1] << 17;
    s[2] ^= s[0], s[3] ^= s[1], s[1] ^= s[2], s[0] ^= s[3], s[2] ^= t, s[3] = std::rotl(s[3], 45);
    return result;
  }
  double uniform() { return (static_cast<double>((*this)() >> 11) + 0.5) * 0x1p-53; }
  double normal() { return boost::random::normal_distribution<double>()(*this); }
  int binomial(int n, double p) { return boost::random::binomial_distribution<int>(n, p)(*this); }
  double gamma(double shape) {  // Marsaglia and Tsang, shape >= 1
    const double d = shape - 1.0 / 3, c = 1 / std::sqrt(9 * d);
    for (;;) {
      const double x = normal(), v = std::pow(1 + c * x, 3), u = uniform();
      if (v > 0 && (u < 1 - 0.0331 * x * x * x * x || std::log(u) < x * x / 2 + d * (1 - v + std::log(v))))
        return d * v;
    }
  }
};

struct Estimate {
  double log_evidence, mean;
};
struct Draw {
  double log_weight, value;
};
using Series = std::vector<double>;

constexpr double half_log_two_pi = 0.9189385332046727;

double normal_lpdf(double x, double mean, double sd) {
  const double z = (x - mean) / sd;
  return -0.5 * z * z - std::log(sd) - half_log_two_pi;
}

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

// Systematic resampling whenever the ESS falls below n / 2.
template <class Start, class Move, class Likelihood, class Value>
Estimate bootstrap(long n, const Series& observations, Start start, Move move, Likelihood log_likelihood, Value value) {
  std::vector<Rng> rngs;
  for (int t = 0; t < omp_get_max_threads(); ++t) rngs.emplace_back(t);
  std::vector<decltype(start(rngs[0]))> state(n), next(n);
  Series w(n, 1.0), gain(n);
  for (auto& s : state) s = start(rngs[0]);
  double log_evidence = 0, total = n, squares = n;
  for (const double y : observations) {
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
      for (long i = 0; i < n; ++i) move(rng, state[i]);
#pragma omp for simd schedule(static)
      for (long i = 0; i < n; ++i) gain[i] = std::exp(log_likelihood(state[i], y));
#pragma omp for schedule(static)
      for (long i = 0; i < n; ++i) w[i] *= gain[i] * scale, total += w[i], squares += w[i] * w[i];
    }
    log_evidence += std::log(total);
  }
  double weighted = 0;
  for (long i = 0; i < n; ++i) weighted += w[i] * value(state[i]);
  return {log_evidence, weighted / total};
}

Series column(const std::string& file, const char* name) { return nlohmann::json::parse(std::ifstream(file))[name]; }

Series second_csv_column(const std::string& file) {
  std::ifstream in(file);
  Series values;
  std::string line;
  for (std::getline(in, line); std::getline(in, line);) values.push_back(std::stod(line.substr(line.find(',') + 1)));
  return values;
}

}  // namespace

int main(int, char** argv) {
  const long n = std::stol(argv[2]);
  const std::string dir = std::string(argv[3]) + "/";
  const Series effect = column(dir + "eight_schools.json", "y"), sigma = column(dir + "eight_schools.json", "sigma"),
               dose = column(dir + "dose.json", "x"), response = column(dir + "dose.json", "y"),
               returns = column(dir + "returns.json", "r"), in_bed = column(dir + "flu.json", "in_bed"),
               flow = second_csv_column(dir + "nile.csv");
  const auto itself = [](double x) { return x; };
  struct Outbreak {
    int susceptible, infected;
  };

  const std::map<std::string, std::function<Estimate()>> models{
      {"branching",
       [&] {
         return importance(n, [](Rng& rng) {
           const double s = 1 / rng.gamma(3), m = rng.uniform() < 0.5 ? rng.normal() : 1;
           return Draw{normal_lpdf(0.5, m, s), m};
         });
       }},
      {"eight_schools",
       [&] {
         double constant = 0, precision[8];
         for (int j = 0; j < 8; ++j)
           constant += normal_lpdf(0, 0, sigma[j]), precision[j] = 0.5 / (sigma[j] * sigma[j]);
         return importance(n, [&](Rng& rng) {
           const double mu = 5 * rng.normal(), tau = 5 * std::abs(rng.normal() / rng.normal());
           double log_weight = constant;
           for (int j = 0; j < 8; ++j) log_weight -= precision[j] * std::pow(effect[j] - mu - tau * rng.normal(), 2);
           return Draw{log_weight, mu};
         });
       }},
      {"dose",
       [&] {
         return importance(n, [&](Rng& rng) {
           const double a = 2 * rng.normal(), b = 2 * rng.normal();
           double log_weight = 0;
           for (std::size_t i = 0; i < dose.size(); ++i)
             log_weight -= std::log1p(std::exp((1 - 2 * response[i]) * (a + b * dose[i])));
           return Draw{log_weight, b};
         });
       }},
      {"pedestrian",
       [&] {
         return importance(n, [](Rng& rng) {
           const double start = 3 * rng.uniform();
           double position = start, distance = 0;
           while (position > 0 && distance < 10) {
             const double step = 2 * rng.uniform() - 1;
             position += step, distance += std::abs(step);
           }
           return Draw{normal_lpdf(1.1, distance, 0.1), start};
         });
       }},
      {"nile",
       [&] {
         return bootstrap(
             n, flow, [](Rng& rng) { return 1000 + 200 * rng.normal(); },
             [](Rng& rng, double& x) { x += 38.33 * rng.normal(); },
             [](double x, double y) { return normal_lpdf(y, x, 122.88); }, itself);
       }},
      {"volatility",
       [&] {
         return bootstrap(
             n, returns, [](Rng& rng) { return -1 + 0.8 * rng.normal(); },
             [](Rng& rng, double& h) { h = -1 + 0.97 * (h + 1) + 0.2 * rng.normal(); },
             [](double h, double r) { return -0.5 * (r * r * std::exp(-h) + h) - half_log_two_pi; }, itself);
       }},
      {"flu", [&] {
         Series log_factorial(764);
         for (int k = 0; k < 764; ++k) log_factorial[k] = std::lgamma(k + 1.0);
         const auto day = [](Rng& rng, Outbreak& o) {
           for (int quarter = 0; quarter < 4; ++quarter) {
             const int infected = rng.binomial(o.susceptible, 1 - std::exp(-1.9 * o.infected / 763 / 4));
             const int recovered = rng.binomial(o.infected, 1 - std::exp(-0.48 / 4));
             o = {o.susceptible - infected, o.infected + infected - recovered};
           }
         };
         return bootstrap(
             n, in_bed, [](Rng&) { return Outbreak{762, 1}; }, day,
             [&](Outbreak o, double y) {
               return y * std::log(o.infected + 0.1) - (o.infected + 0.1) - log_factorial[static_cast<int>(y)];
             },
             [](Outbreak o) { return o.infected; });
       }}};

  double best = 1e9;
  Estimate estimate{};
  for (int repeat = 0; repeat < 3; ++repeat) {
    const double began = omp_get_wtime();
    estimate = models.at(argv[1])();
    best = std::min(best, omp_get_wtime() - began);
  }
  std::cout << nlohmann::json{{"particles", n},
                              {"seconds", best},
                              {"log_evidence", estimate.log_evidence},
                              {"mean", estimate.mean}}
            << '\n';
}
