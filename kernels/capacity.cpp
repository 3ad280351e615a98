#include "kernels/capacity.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <mote/error.hpp>
#include <optional>

#include "kernels/driver.hpp"

namespace mote::kernels {
namespace {

namespace fs = std::filesystem;

// Less than this is not worth reading files for.
constexpr double trifle = 32e6;
// The rest is for code, data and what the estimates leave out.
constexpr double usable_share = 0.9;

// From a line such as "MemAvailable:  123 kB".
std::optional<double> bytes_in(const fs::path& path, std::string_view label) {
  std::ifstream file(path);
  for (std::string word; file >> word;) {
    if (double kilobytes = 0; word == label && file >> kilobytes) return kilobytes * 1024;
  }
  return std::nullopt;
}

// A group is also bound by those above it. Version 2 has one hierarchy, which lists no controllers, and version 1 has
// one for memory.
double group_limit(const fs::path& root) {
  double least = HUGE_VAL;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, group;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group);) {
    if (!controllers.empty() && controllers != "memory") continue;
    fs::path folder = root / "sys/fs/cgroup" / controllers;
    for (const fs::path& part : fs::path(group)) {
      folder /= part.relative_path();
      std::ifstream file(folder / (controllers.empty() ? "memory.max" : "memory.limit_in_bytes"));
      if (double limit = 0; file >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

// The memory that runs out first.
struct Bottleneck {
  Capacity capacity{HUGE_VAL};
  double bytes_each = 1;

  [[nodiscard]] double fitting() const { return usable_share * capacity.bytes / bytes_each; }
};

Bottleneck bottleneck_of(DeviceKind device, const Demand& demand) {
  const double bytes = demand.device_bytes + demand.host_bytes;
  if (bytes * static_cast<double>(demand.count) < trifle) return {};
  if (device != DeviceKind::cuda) return {host_capacity(), bytes};
  const Bottleneck host{host_capacity(), std::max(demand.host_bytes, 1.0)};
  const Bottleneck gpu{{static_cast<double>(cuda_free_bytes()), "on the GPU"}, std::max(demand.device_bytes, 1.0)};
  return gpu.fitting() < host.fitting() ? gpu : host;
}

std::string size_text(double bytes) {
  return bytes < 1e9 ? fmt::format("{:.0f} MB", bytes / 1e6) : fmt::format("{:.1f} GB", bytes / 1e9);
}

// Two digits, and a little under, since what is free varies.
std::int64_t rounded_down(double count) {
  count *= 0.97;
  const double unit = std::pow(10, std::max(std::floor(std::log10(count)) - 1, 0.0));
  return static_cast<std::int64_t>(std::floor(count / unit) * unit);
}

}  // namespace

Capacity host_capacity(const fs::path& root) {
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &address_space);
  const auto own = [&](std::string_view label) { return bytes_in(root / "proc/self/status", label).value_or(0); };
  Capacity least = std::ranges::min(
      {Capacity{bytes_in(root / "proc/meminfo", "MemAvailable:").value_or(HUGE_VAL), "on this machine"},
       Capacity{group_limit(root) - own("VmRSS:"), "under the memory limit of the job's control group"},
       Capacity{static_cast<double>(address_space.rlim_cur) - own("VmSize:"), "under `ulimit -v`"}},
      {}, &Capacity::bytes);
  least.bytes = std::max(least.bytes, 0.0);
  return least;
}

bool has_room(DeviceKind device, const Demand& demand) {
  return demand.count <= demand.most && static_cast<double>(demand.count) <= bottleneck_of(device, demand).fitting();
}

void require_room(DeviceKind device, const Demand& demand) {
  if (has_room(device, demand)) return;
  const Bottleneck tightest = bottleneck_of(device, demand);
  if (static_cast<double>(demand.most) <= tightest.fitting()) {
    throw Error(fmt::format("{} {} are too many: for this model the method has room for {}", demand.count,
                            demand.things, demand.most));
  }
  throw Error(fmt::format("{} {} need {} for this model, and {} are free {}; at most {} would fit", demand.count,
                          demand.things, size_text(tightest.bytes_each * static_cast<double>(demand.count)),
                          size_text(tightest.capacity.bytes), tightest.capacity.where,
                          rounded_down(tightest.fitting())));
}

}  // namespace mote::kernels
