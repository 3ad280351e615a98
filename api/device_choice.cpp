#include "api/device_choice.hpp"

namespace mote::api {
namespace {

// What starting the CUDA driver and a context costs.
constexpr double gpu_start_seconds = 1;
constexpr std::int64_t first_trial = 4096;
// A trial takes at most this share of the run's particles, and says enough once it has lasted this long.
constexpr std::int64_t trial_share = 16;
constexpr double telling_seconds = 0.03;

// The time for all the particles, extrapolated from ever larger trials. `particles` is left at the last one's count.
double predicted_seconds(const RunOptions& options, DeviceKind device, std::int64_t& particles,
                         const std::function<Result(const RunOptions&)>& trial) {
  for (;; particles *= 8) {
    const Result::Seconds seconds = trial({.method = options.method,
                                           .particles = particles,
                                           .seed = options.seed,
                                           .device = device,
                                           .threads = options.threads,
                                           .precision = options.precision,
                                           .max_iterations = options.max_iterations,
                                           .ess_threshold = options.ess_threshold,
                                           .forecast = options.forecast,
                                           .given = options.given,
                                           .stop = options.stop})
                                        .seconds;
    if (seconds.sample >= telling_seconds || 8 * particles > options.particles / trial_share) {
      return seconds.compile + seconds.sample * static_cast<double>(options.particles) / static_cast<double>(particles);
    }
  }
}

}  // namespace

DeviceKind choose_device(const RunOptions& options, const std::function<bool()>& gpu_possible,
                         const std::function<Result(const RunOptions&)>& trial) {
  if (options.device != DeviceKind::automatic) return options.device;
  if (options.particles < trial_share * first_trial || !gpu_possible()) return DeviceKind::cpu;
  try {
    std::int64_t particles = first_trial;
    const double on_cpu = predicted_seconds(options, DeviceKind::cpu, particles, trial);
    if (on_cpu < 2 * gpu_start_seconds) return DeviceKind::cpu;
    return predicted_seconds(options, DeviceKind::cuda, particles, trial) < on_cpu ? DeviceKind::cuda : DeviceKind::cpu;
  } catch (const Error&) {
    // There is no GPU after all, or the run itself will meet the fault and report it.
    return DeviceKind::cpu;
  }
}

}  // namespace mote::api
