#include "analysis/search/chooser.hpp"

#include <algorithm>
#include <cmath>

namespace mote::analysis {
namespace {

// Witnesses are for people to read.
double three_digits(double value) {
  if (value == 0) return value;
  const double exponent = 2 - std::floor(std::log10(std::abs(value)));
  const double scale = std::pow(10, std::abs(exponent));
  return exponent >= 0 ? std::round(value * scale) / scale : std::round(value / scale) * scale;
}

}  // namespace

Chooser::Chooser(const Flow& flow) : landmarks_{0} {
  constexpr double largest_landmark = 1e9;
  for (const Node& node : flow.nodes) {
    if (node.op != Op::constant) break;
    if (std::abs(node.constant) < largest_landmark && node.kind != Kind::nothing) landmarks_.push_back(node.constant);
  }
}

double Chooser::uniform() { return (static_cast<double>(engine_() >> 11U) + 0.5) * 0x1p-53; }

double Chooser::magnitude() { return std::pow(10, chance(0.75) ? 1.3 * uniform() - 0.8 : 5 * uniform() - 3); }

double Chooser::landmark() { return landmarks_[below(landmarks_.size())]; }

double Chooser::real(const Interval& range) {
  const Interval inside = Interval::open(range.low, range.high);
  const double width = range.high - range.low;
  if (!(width > 0)) return range.low;
  double value = landmark() + (chance(0.5) ? 0.1 : -0.1) * magnitude();
  if (!chance(0.2) || !inside.contains(value)) {
    const bool from_low = std::isfinite(range.low) && (std::isinf(range.high) || chance(0.5));
    double offset = magnitude();
    if (std::isfinite(width)) offset = width * (chance(0.7) ? uniform() : std::pow(10, -3 * uniform()));
    if (from_low || std::isfinite(range.high)) {
      value = from_low ? range.low + offset : range.high - offset;
    } else {
      value = chance(0.5) ? offset : -offset;
    }
  }
  return inside.contains(three_digits(value)) ? three_digits(value) : value;
}

double Chooser::integer(const Interval& range) {
  const Interval values = whole(range);
  if (!values.has_numbers()) return std::ceil(range.low);
  const double near = std::round(landmark()) + static_cast<double>(below(3)) - 1;
  if (chance(0.2) && values.contains(near)) return near;
  const double count = values.high - values.low + 1;
  if (std::isfinite(count) && chance(0.5)) return values.low + std::floor(count * uniform());
  const double offset = std::min(std::floor(1.5 * magnitude()), count - 1);
  if (std::isfinite(values.low) && (std::isinf(values.high) || chance(0.5))) return values.low + offset;
  if (std::isfinite(values.high)) return values.high - offset;
  return chance(0.5) ? offset : 0 - offset;
}

double Chooser::size(const Interval& range, bool maybe_zero) {
  constexpr double largest_size = 200;
  const Interval values = whole(meet(range, {0, ir::infinity}));
  double size = static_cast<double>(below(4)) + (maybe_zero ? 0 : 1);
  if (chance(0.2)) size = std::clamp(std::round(landmark()) + static_cast<double>(below(3)), 1.0, largest_size);
  return values.has_numbers() ? std::clamp(size, values.low, values.high) : size;
}

}  // namespace mote::analysis
