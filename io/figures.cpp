#include "io/figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "diagnostics/wording.hpp"

namespace mote::io {
namespace {

int exponent_of(double value) { return static_cast<int>(std::floor(std::log10(std::abs(value)))); }

bool is_whole(double value) { return value == std::floor(value) && std::abs(value) <= 0x1p53; }

}  // namespace

std::string rounded(double value, double error) {
  constexpr double rounding_noise = 1e-13;
  constexpr int finest_fixed = -6;
  constexpr int largest_fixed = 8;
  if (!std::isfinite(value)) return number_text(value);
  if (!std::isfinite(error)) return fmt::format("{:.3g}", value);
  if (error <= rounding_noise * std::abs(value)) {
    return is_whole(value) ? fmt::format("{:.0f}", value + 0.0) : fmt::format("{:.7g}", value);
  }
  const int last = exponent_of(error);
  const int first = value == 0 ? last : std::max(exponent_of(value), last);
  if ((last < finest_fixed && first < -3) || (first > largest_fixed && last > 0)) {
    return fmt::format("{:.{}e}", value, first - last);
  }
  const double unit = std::pow(10.0, last);
  // Adding zero turns -0 into 0.
  return fmt::format("{:.{}f}", std::round(value / unit) * unit + 0.0, std::max(-last, 0));
}

std::string histogram(std::vector<double> draws) {
  static constexpr std::array<std::string_view, 9> bars{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  constexpr double most_bins = 12;
  std::erase_if(draws, [](double draw) { return !std::isfinite(draw); });
  if (draws.empty()) return {};
  std::ranges::sort(draws);

  const bool whole = std::ranges::all_of(draws, is_whole);
  const std::size_t tail = whole && draws.back() - draws.front() < most_bins ? 0 : draws.size() / 100;
  const double low = draws[tail];
  const double high = draws[draws.size() - 1 - tail];
  const double width = whole ? std::ceil((high - low + 1) / most_bins) : high / most_bins - low / most_bins;
  if (width <= 0) return std::string(bars.back());

  const auto bin_of = [&](double draw) {
    return static_cast<std::size_t>(std::min((draw - low) / width, most_bins - 1));
  };
  std::vector<std::size_t> counts(bin_of(high) + 1);
  for (const double draw : draws) {
    if (draw >= low && draw <= high) ++counts[bin_of(draw)];
  }
  const std::size_t tallest = std::ranges::max(counts);
  std::string text;
  for (const std::size_t count : counts) text += bars[(count * (bars.size() - 1) + tallest - 1) / tallest];
  return text;
}

}  // namespace mote::io
