#include "kernels/moves/frames.hpp"

#include "ir/distributions/constraints.hpp"
#include "ir/math.hpp"

namespace mote::kernels {
namespace {

// Of the value, or of its log if it is positive.
bool ends_in_location_and_scale(const ir::Distribution& family) {
  const auto& all = family.parameters;
  return family.domain == ir::Domain::real && all.size() >= 2 && all[all.size() - 2].constraint == &ir::finite &&
         all.back().constraint == &ir::positive;
}

}  // namespace

std::vector<std::size_t> width_parameters(const ir::Distribution& family) {
  if (ends_in_location_and_scale(family)) return {family.parameters.size() - 1};
  if (family.name == "Gamma") return {0};
  if (family.name == "Beta") return {0, 1};
  return {};
}

Frame frame_of(const ir::Law& law) {
  const ir::Args a(law);
  const std::size_t last = law.arguments.size() - 1;
  if (ends_in_location_and_scale(*law.family)) return {to_double(a[last - 1]), to_double(a[last])};
  // The normal approximation at the mode of the log, or of the logit.
  const ir::Real first = to_double(a[0]);
  const ir::Real second = to_double(a[1]);
  return {log(first / second), sqrt(law.family->name == "Beta" ? 1 / first + 1 / second : 1 / first)};
}

}  // namespace mote::kernels
