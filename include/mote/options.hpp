// How a model is run. Every field has the default of the command's option of the same name.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

namespace mote {

enum class Method : std::uint8_t { automatic, importance, temper, filter, smc2, pmmh };
enum class DeviceKind : std::uint8_t { automatic, cpu, cuda };
enum class Precision : std::uint8_t { f64, f32 };

// Values by address, such as {"z[3]", 0.5}.
using Trace = std::map<std::string, double>;

// How far a run has come.
struct Progress {
  Method method = Method::automatic;
  // What it is doing, such as "4096 particles, stage 3".
  std::string stage;
  // Of that, from 0 to 1.
  double fraction = 0;
};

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
  // A filter resamples when its effective sample size falls below this share of the particles.
  double ess_threshold = 0.5;
  // Runs the series this many steps past the data.
  std::int64_t forecast = 0;
  // Equally weighted draws to keep.
  std::int64_t draws = 4000;
  // Turns the draws at these addresses into observations.
  Trace given;
  // Called often, on the thread that called `run`.
  std::function<void(const Progress&)> progress;
  // Once another thread or a signal handler sets this, the run soon throws an Error.
  const std::atomic<bool>* stop = nullptr;
  // The path at which the run saves its state: now and then, when it is stopped, and at its end. Empty for none.
  std::string checkpoint;
  // The path of a checkpoint to go on from. If it is also `checkpoint` and does not exist yet, the run starts afresh.
  std::string resume;
  // Seconds between saves. Without it, a minute, or longer if that keeps saving to a small share of the time.
  std::optional<double> checkpoint_every;
  // Told what a job's log should keep, such as where the run resumes. Called on the thread that called `run`.
  std::function<void(const std::string&)> log;
  // Shares the run among the ranks of `mpirun`.
  bool mpi = false;
};

}  // namespace mote
