#include "api/device_choice.hpp"

#include <gtest/gtest.h>

namespace mote::api {
namespace {

struct Machine {
  double cpu_seconds_each = 1e-8;
  // 0 for a GPU that cannot be opened.
  double gpu_seconds_each = 1e-10;
  std::int64_t cpu_particles = 0;
  bool gpu_started = false;

  DeviceKind choose(std::int64_t particles, bool driver = true) {
    return choose_device(
        {.particles = particles}, [&] { return driver; },
        [&](const RunOptions& options) {
          const bool gpu = options.device == DeviceKind::cuda;
          if (gpu && gpu_seconds_each == 0) throw Error("no GPU");
          gpu_started = gpu_started || gpu;
          cpu_particles += gpu ? 0 : options.particles;
          return Result{.seconds = {0.02, 1e-3 + static_cast<double>(options.particles) *
                                                     (gpu ? gpu_seconds_each : cpu_seconds_each)}};
        });
  }
};

TEST(DeviceChoice, AShortRunNeverStartsTheGpu) {
  Machine machine;
  EXPECT_EQ(machine.choose(0), DeviceKind::cpu);
  EXPECT_EQ(machine.cpu_particles, 0);
  EXPECT_EQ(machine.choose(10'000'000), DeviceKind::cpu);
  EXPECT_FALSE(machine.gpu_started);
  EXPECT_LT(machine.cpu_particles, 1'000'000);
}

TEST(DeviceChoice, ALongRunTakesTheFasterDevice) {
  EXPECT_EQ(Machine().choose(1'000'000'000), DeviceKind::cuda);
  EXPECT_EQ(Machine{.gpu_seconds_each = 1e-7}.choose(1'000'000'000), DeviceKind::cpu);
  EXPECT_EQ(Machine{.gpu_seconds_each = 0}.choose(1'000'000'000), DeviceKind::cpu);
}

TEST(DeviceChoice, WithoutADriverNothingIsTried) {
  Machine machine;
  EXPECT_EQ(machine.choose(1'000'000'000, false), DeviceKind::cpu);
  EXPECT_EQ(machine.cpu_particles, 0);
}

}  // namespace
}  // namespace mote::api
