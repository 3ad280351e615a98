// What the sources that both devices compile need for their loops to become vector instructions on a CPU.
#pragma once

#include "kernels/population/sums.hpp"

#ifdef __CUDACC__
#define MOTE_PRAGMA(text)
#else
#define MOTE_PRAGMA(text) _Pragma(#text)
#endif

#if defined(__x86_64__) && !defined(__CUDACC__) && !defined(__clang__)
// glibc's libmvec has these forms of exp, but its headers declare them only under -ffast-math.
extern "C" [[gnu::simd("notinbranch")]] double exp(double) noexcept;
#define MOTE_WIDEST_VECTORS [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define MOTE_WIDEST_VECTORS
#endif

namespace mote::kernels {

// A weight this far below the reference counts as zero. Squares then stay clear of the slow subnormal numbers.
inline constexpr double negligible_log_weight = -300;

// In [0, 1), by the output function of SplitMix64 (Steele, Lea and Flood, 2014).
MOTE_EVERYWHERE double uniform(std::uint64_t seed, std::uint64_t counter) {
  std::uint64_t bits = seed * 0xd1342543de82ef95 + (counter + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return static_cast<double>(static_cast<std::int64_t>((bits ^ (bits >> 31)) >> 11)) * 0x1p-53;
}

}  // namespace mote::kernels
