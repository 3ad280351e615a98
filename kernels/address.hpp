// An address by its template and its indices. Unlike a slot, it means the same to every build of a model's kernels.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace mote::kernels {

struct Address {
  // Whether it names a record instead of a draw.
  bool records = false;
  std::string family;
  std::vector<std::int64_t> indices;

  bool operator==(const Address&) const = default;
};

// The addresses for which a kernel has been given more room, in order.
using Growths = std::vector<Address>;

}  // namespace mote::kernels
