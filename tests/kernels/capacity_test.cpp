#include "kernels/capacity.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>
#include <mote/error.hpp>

#include "devices.hpp"

namespace mote::kernels {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

// The files of a machine with 8 MB free, on which the process holds 1 MB.
class Capacities : public ::testing::Test {
 protected:
  Capacities() {
    write("proc/meminfo", "MemTotal: 9000 kB\nMemFree: 10 kB\nMemAvailable:    8000 kB\n");
    write("proc/self/status", "Name:\tmote\nVmSize:\t 5000 kB\nVmRSS:\t 1000 kB\n");
  }
  ~Capacities() override { fs::remove_all(root); }

  void write(const std::string& name, const std::string& text) const {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }

  fs::path root = fs::temp_directory_path() / ("mote-capacity-" + std::to_string(getpid()));
};

TEST_F(Capacities, WithoutALimitItIsWhatTheMachineHasFree) {
  write("proc/self/cgroup", "0::/user.slice\n");
  write("sys/fs/cgroup/user.slice/memory.max", "max\n");
  EXPECT_EQ(host_capacity(root).bytes, 8000 * 1024);
}

TEST_F(Capacities, AGroupIsBoundByThoseAboveIt) {
  write("proc/self/cgroup", "0::/slurm/job_7/step_0\n");
  write("sys/fs/cgroup/slurm/job_7/memory.max", "3072000\n");
  write("sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n");
  EXPECT_EQ(host_capacity(root).bytes, 2000 * 1024);
  EXPECT_THAT(host_capacity(root).where, HasSubstr("control group"));
}

TEST_F(Capacities, AContainerOfVersionOneSeesItsGroupAtTheTop) {
  write("proc/self/cgroup", "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "4096000\n");
  EXPECT_EQ(host_capacity(root).bytes, 3000 * 1024);
}

TEST(Room, ARefusalSaysHowManyFit) {
  for (const testing::Setting& setting : testing::devices()) {
    const Device device(setting.kind);
    Demand demand{.things = "particles", .count = 1'000'000'000'000'000, .device_bytes = 100};
    try {
      require_room(setting.kind, demand);
      ADD_FAILURE();
    } catch (const Error& error) {
      const std::string& message = error.diagnostic().message;
      EXPECT_THAT(message, HasSubstr("need 100000000.0 GB"));
      EXPECT_EQ(message.find("on the GPU") != std::string::npos, setting.kind == DeviceKind::cuda);
      const std::int64_t fitting = std::stoll(message.substr(message.find("at most") + 7));
      demand.count = fitting / 2;
      EXPECT_TRUE(has_room(setting.kind, demand));
      demand.count = fitting * 2;
      EXPECT_FALSE(has_room(setting.kind, demand));
    }
  }
}

}  // namespace
}  // namespace mote::kernels
