// Weighted sums that stay accurate far from zero, and how two of them merge. Both devices compile this.
#pragma once

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define MOTE_EVERYWHERE __host__ __device__ __forceinline__
#else
#define MOTE_EVERYWHERE [[gnu::always_inline]] inline
#endif

namespace mote::kernels {

inline constexpr double unbounded = HUGE_VAL;
inline constexpr std::int64_t no_particle = INT64_MAX;

// A weight is kept as exp(log weight - reference), where the reference is the largest log weight so far.
struct Tally {
  double reference = -unbounded;
  double weight = 0;
  double squared_weight = 0;
  std::int64_t fault = no_particle;
};

// Over the particles that have a value x and a weight w above zero, with d = (x - centre) * unit_of(low, high).
struct Moments {
  double centre = 0;
  double low = unbounded;
  double high = -unbounded;
  // The sums of w, w d and w d^2.
  double w = 0;
  double wd = 0;
  double wdd = 0;
  // The same with w^2, for the Monte Carlo error.
  double ww = 0;
  double wwd = 0;
  double wwdd = 0;
};

struct Strand {
  double reference = -unbounded;
  double weight = 0;
  double largest_log_weight = -unbounded;
  std::int64_t chosen = no_particle;
};

// A power of two that keeps the squares of differences between such values clear of overflow and underflow.
MOTE_EVERYWHERE double unit_of(double low, double high) {
  const double size = -low > high ? -low : high;
  if (size > 0x1p300) return 0x1p-600;
  return size < 0x1p-300 && size > 0 ? 0x1p700 : 1;
}

// What a weight relative to `from` is multiplied by to become relative to `to`, which is no lower.
MOTE_EVERYWHERE double rescaling(double from, double to) { return from == to ? 1 : std::exp(from - to); }

MOTE_EVERYWHERE Moments scaled(const Moments& m, double factor) {
  if (m.w * factor == 0) return {};
  const double square = factor * factor;
  return {m.centre,       m.low,         m.high,         m.w * factor,   m.wd * factor,
          m.wdd * factor, m.ww * square, m.wwd * square, m.wwdd * square};
}

// The same sums about another centre, in the unit of a range that holds their own. The first moments are kept, not
// assumed to vanish, so a centre need only be near the mean.
MOTE_EVERYWHERE Moments centred(const Moments& m, double centre, double low, double high) {
  const double unit = unit_of(low, high);
  const double own = unit_of(m.low, m.high);
  const double ratio = unit == own ? 1 : unit / own;
  const double shift = m.centre * unit - centre * unit;
  const double wd = m.wd * ratio + shift * m.w;
  const double wwd = m.wwd * ratio + shift * m.ww;
  return {centre, low, high,
          m.w,    wd,  m.wdd * ratio * ratio + shift * (m.wd * ratio + wd),
          m.ww,   wwd, m.wwdd * ratio * ratio + shift * (m.wwd * ratio + wwd)};
}

MOTE_EVERYWHERE Moments merged(Moments a, Moments b) {
  if (a.w == 0) return b;
  if (b.w == 0) return a;
  const double total = a.w + b.w;
  const double centre = a.w / total * a.centre + b.w / total * b.centre;
  const double low = a.low < b.low ? a.low : b.low;
  const double high = a.high > b.high ? a.high : b.high;
  a = centred(a, centre, low, high);
  b = centred(b, centre, low, high);
  return {centre, low, high, total, a.wd + b.wd, a.wdd + b.wdd, a.ww + b.ww, a.wwd + b.wwd, a.wwdd + b.wwdd};
}

MOTE_EVERYWHERE void merge(Tally& tally, Moments* columns, const Tally& other, const Moments* other_columns,
                           std::int64_t count) {
  const double reference = tally.reference > other.reference ? tally.reference : other.reference;
  const double own = rescaling(tally.reference, reference);
  const double theirs = rescaling(other.reference, reference);
  tally = {reference, tally.weight * own + other.weight * theirs,
           tally.squared_weight * own * own + other.squared_weight * theirs * theirs,
           tally.fault < other.fault ? tally.fault : other.fault};
  for (std::int64_t i = 0; i < count; ++i)
    columns[i] = merged(scaled(columns[i], own), scaled(other_columns[i], theirs));
}

}  // namespace mote::kernels
