// The hint that ends a message about an unknown name.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace mote {

// "; did you mean `sigma`?" for the known name nearest to `name`, or nothing if none is near.
std::string suggestion(std::string_view name, const std::vector<std::string>& known);

}  // namespace mote
