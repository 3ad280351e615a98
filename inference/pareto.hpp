// The shape of the upper tail of importance weights (Vehtari, Simpson, Gelman, Yao and Gabry, 2024).
#pragma once

#include <cstdint>
#include <vector>

namespace mote::inference {

// Above this shape, the error of an estimate falls too slowly to be trusted.
inline constexpr double heavy_tail_shape = 0.7;

// `log_weights` are those of all `particles`, or the largest in each of many equal parts of them.
// Gives -inf where there is no tail: too few weights, or a largest one that many particles share.
double pareto_k(std::vector<double> log_weights, std::int64_t particles);

}  // namespace mote::inference
