// A contest: one family in one regime, with the parameters to use and the peers to beat.
#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace mote::bench {

// The values in a column, which are too many for a branch predictor to learn.
inline constexpr std::int64_t values = 8192 + 256;
inline constexpr std::int64_t score_column = 15;
// Of every vector.
inline constexpr int length = 3;

// Xoshiro256++, which is several times as fast as the libraries' own engines.
class Engine {
 public:
  using result_type = std::uint64_t;
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return ~result_type{0}; }
  result_type operator()() {
    auto& [a, b, c, d] = state_;
    const result_type result = std::rotl(a + d, 23) + a;
    state_ = {a ^ b ^ d, a ^ b ^ c, a ^ c ^ (b << 17), std::rotl(b ^ d, 45)};
    return result;
  }
  double uniform() { return (static_cast<double>(static_cast<std::int64_t>((*this)() >> 12)) + 0.5) * 0x1p-52; }

 private:
  std::array<result_type, 4> state_{0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9, 0x94d049bb133111eb, 0x2545f4914f6cdd1d};
};

// One value's parameters, followed by its outcome.
struct Row {
  double* first;
  double& operator[](std::int64_t column) const { return first[column * values]; }
  [[nodiscard]] int whole(std::int64_t column) const { return static_cast<int>((*this)[column]); }
};

using Peer = std::function<void(double* columns, Engine&)>;

// A parameter is uniform between the ends. A whole one is rounded down, and shares are scaled to sum to 1.
struct Spread {
  double low;
  double high;
  enum Form : std::uint8_t { real, whole, share } form = real;
};

struct Contest {
  // The family, and after a slash the regime.
  std::string name;
  std::vector<Spread> spreads;
  std::map<std::string, Peer> samplers;
  std::map<std::string, Peer> densities;

  [[nodiscard]] std::string family() const { return name.substr(0, name.find('/')); }

  std::vector<double> parameters(Engine& engine) const {
    std::vector<double> columns(values * (score_column + 1));
    for (std::int64_t i = 0; i < values; ++i) {
      const Row row{&columns[i]};
      double total = 0;
      for (std::int64_t k = 0; k < std::ssize(spreads); ++k) {
        row[k] = std::lerp(spreads[k].low, spreads[k].high, engine.uniform());
        if (spreads[k].form == Spread::whole) row[k] = std::floor(row[k]);
        if (spreads[k].form == Spread::share) total += row[k];
      }
      for (std::int64_t k = 0; k < std::ssize(spreads); ++k) row[k] /= spreads[k].form == Spread::share ? total : 1;
    }
    return columns;
  }

  // A vector's sampler writes all but the first element itself.
  Contest& draws(const std::string& peer, auto sample) {
    samplers[peer] = [sample, outcome = std::ssize(spreads)](double* columns, Engine& shared) {
      Engine engine = shared;
      for (std::int64_t i = 0; i < values; ++i) Row{columns + i}[outcome] = sample(Row{columns + i}, engine);
      shared = engine;
    };
    return *this;
  }

  Contest& scores(const std::string& peer, auto score) {
    densities[peer] = [score, outcome = std::ssize(spreads)](double* columns, Engine&) {
      for (std::int64_t i = 0; i < values; ++i) {
        const Row row{columns + i};
        row[score_column] = score(row, row[outcome]);
      }
    };
    return *this;
  }

  Contest& boost_scores(auto make) {
    return scores("boost", [make](Row p, double x) { return std::log(pdf(make(p), x)); });
  }
};

std::vector<Contest> contests();

}  // namespace mote::bench
