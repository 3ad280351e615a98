// How a model is run. Every field has the default of the command's option of the same name.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace mote {

enum class Method : std::uint8_t { automatic, importance };
enum class DeviceKind : std::uint8_t { automatic, cpu, cuda };
enum class Precision : std::uint8_t { f64, f32 };

// Values by address, such as {"z[3]", 0.5}.
using Trace = std::map<std::string, double>;

struct RunOptions {
  Method method = Method::automatic;
  // 0 asks for as many as a reliable result needs.
  std::int64_t particles = 0;
  std::optional<std::uint64_t> seed;
  DeviceKind device = DeviceKind::automatic;
  // 0 asks for all that are available.
  int threads = 0;
  Precision precision = Precision::f64;
  std::int64_t max_iterations = 1'000'000;
  // Equally weighted draws to keep.
  std::int64_t draws = 4000;
  // Turns the draws at these addresses into observations.
  Trace given;
};

}  // namespace mote
