// The speed suite's models as a careful C++ user would write them by hand: one loop per model, xoshiro256++, Boost's
// ziggurat and BTRD samplers, glibc's vector math, OpenMP threads, double precision. This is what the models share.
#pragma once

#include <algorithm>
#include <bit>
#include <boost/random/binomial_distribution.hpp>
#include <boost/random/exponential_distribution.hpp>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace peer {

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
  double exponential() { return boost::random::exponential_distribution<double>()(*this); }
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

using Series = std::vector<double>;
// Matrices come row after row.
using Data = std::map<std::string, Series>;
using Models = std::map<std::string, std::function<Estimate(long particles, const Data&)>>;

Models importance_models();
Models filter_models();

inline constexpr double half_log_two_pi = 0.9189385332046727;

inline double normal_lpdf(double x, double mean, double sd) {
  const double z = (x - mean) / sd;
  return -0.5 * z * z - std::log(sd) - half_log_two_pi;
}

}  // namespace peer
