// What the sources that both devices compile need for their loops to become vector instructions on a CPU.
#pragma once

#include <numbers>

#include "kernels/population/sums.hpp"

#ifdef __CUDACC__
#define MOTE_PRAGMA(text)
#define MOTE_ROLLED _Pragma("unroll 1")
#define MOTE_UNROLLED _Pragma("unroll")
#define MOTE_VECTOR_LOOP(clauses) MOTE_UNROLLED
#else
#define MOTE_PRAGMA(text) _Pragma(#text)
#define MOTE_ROLLED
#define MOTE_UNROLLED
#define MOTE_VECTOR_LOOP(clauses) MOTE_PRAGMA(omp simd clauses)
#endif

#if defined(__x86_64__) && !defined(__CUDACC__) && !defined(__clang__)
#define MOTE_WIDEST_VECTORS [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#else
#define MOTE_WIDEST_VECTORS
#endif

namespace mote::kernels {

// A weight this far below the reference counts as zero. Squares then stay clear of the slow subnormal numbers.
inline constexpr double negligible_log_weight = -300;

// The exponential of a number that is not positive, within 3e-13 of itself; 0 if that is negligible or NaN. It is
// spelt out because a call would keep the loops around it from holding their sums in registers.
MOTE_EVERYWHERE double weight_of(double relative) {
  constexpr double rounder = 0x1.8p52 + 1023;
  const double x = relative > negligible_log_weight ? relative : 0;
  const double shifted = ::fma(x, std::numbers::log2e, rounder);
  const double r = ::fma(shifted - rounder, -std::numbers::ln2, x);
  const double r2 = r * r;
  const double r4 = r2 * r2;
  const double low = ::fma(r2, ::fma(r, 1.0 / 6, 1.0 / 2), 1 + r);
  const double middle = ::fma(r2, ::fma(r, 1.0 / 5040, 1.0 / 720), ::fma(r, 1.0 / 120, 1.0 / 24));
  const double high = ::fma(r2, 1.0 / 3628800, ::fma(r, 1.0 / 362880, 1.0 / 40320));
  const auto power = __builtin_bit_cast(double, __builtin_bit_cast(std::uint64_t, shifted) << 52);
  return relative > negligible_log_weight ? ::fma(r4, ::fma(r4, high, middle), low) * power : 0;
}

// In [0, 1), by the output function of SplitMix64 (Steele, Lea and Flood, 2014).
MOTE_EVERYWHERE double uniform(std::uint64_t seed, std::uint64_t counter) {
  std::uint64_t bits = seed * 0xd1342543de82ef95 + (counter + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return static_cast<double>(static_cast<std::int64_t>((bits ^ (bits >> 31)) >> 11)) * 0x1p-53;
}

}  // namespace mote::kernels
