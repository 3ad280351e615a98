// How much memory a run may still take, and the refusal of one that wants more. A host may grant an allocation and then
// kill the process that uses it, so the question comes first.
#pragma once

#include <cstdint>
#include <filesystem>
#include <mote/options.hpp>
#include <string>

namespace mote::kernels {

struct Capacity {
  double bytes = 0;
  // What sets it, such as "on the GPU".
  std::string where;
};

// The least that the machine, the process's control groups and its limit on address space leave. `root` holds
// proc/ and sys/.
Capacity host_capacity(const std::filesystem::path& root = "/");

// So many things of one size, such as "particles".
struct Demand {
  std::string things;
  std::int64_t count = 0;
  // For each: in the device's memory, and in the host's besides.
  double device_bytes = 0;
  double host_bytes = 0;
  // A limit that no memory lifts.
  std::int64_t most = INT64_MAX;
};

// Whether it would be met now.
bool has_room(DeviceKind device, const Demand& demand);
// Throws an Error that says how many would fit, unless all do.
void require_room(DeviceKind device, const Demand& demand);

}  // namespace mote::kernels
