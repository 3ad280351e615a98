// Instructions that change nothing, and whose metadata tells the checker what the code before them achieves.
#pragma once

#include <string_view>
#include <utility>

#include "ir/value.hpp"

namespace mote::ir {

namespace marks {
// (low, high, open)
inline constexpr std::string_view promise = "mote.promise";
inline constexpr std::string_view sorted = "mote.sorted";
}  // namespace marks

// The same value, which in exact arithmetic is a number in `range` wherever this copy of it is used.
Real promise(Real value, std::pair<double, double> range, bool open);

// The same array, which the loop that it comes from has sorted. It writes the last element back in place.
Value mark_sorted(Value handle, Machine element, Int size);

}  // namespace mote::ir
