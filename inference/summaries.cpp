#include "inference/summaries.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

namespace mote::inference {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
// The most values that one thread replays at a time.
constexpr std::int64_t replay_values = 1 << 20;
// Fewer particles than this are not worth waking a thread.
constexpr std::int64_t smallest_replay = 512;

}  // namespace

Summary summarise(const kernels::Moments& moments, double total_weight) {
  // The two totals are summed in different orders.
  constexpr double rounding = 1e-12;
  Summary summary;
  summary.present = moments.w > total_weight * (1 - rounding) ? 1 : moments.w / total_weight;
  if (moments.low == moments.high) {
    summary.mean = moments.low;
  } else if (std::isinf(moments.low) || std::isinf(moments.high)) {
    summary.mean = moments.low + moments.high;
    summary.sd = summary.mcse = kernels::unbounded;
  } else {
    const double offset = moments.wd / moments.w;
    const double unit = kernels::unit_of(moments.low, moments.high);
    const auto root = [](double square) { return std::sqrt(std::max(square, 0.0)); };
    summary.mean = std::clamp((moments.centre * unit + offset) / unit, moments.low, moments.high);
    summary.sd = root(moments.wdd / moments.w - offset * offset) / unit;
    summary.mcse = root(moments.wwdd - offset * (2 * moments.wwd - offset * moments.ww)) / moments.w / unit;
  }
  return summary;
}

// Systematic resampling of the strands, each of which has already chosen among its own particles.
std::vector<std::int64_t> resample(std::span<const kernels::Strand> strands, std::int64_t count, std::uint64_t seed) {
  const double top = std::ranges::max(strands, {}, &kernels::Strand::reference).reference;
  std::vector<double> cumulative;
  cumulative.reserve(strands.size());
  double total = 0;
  double reference = top;
  double factor = 1;
  for (const kernels::Strand& strand : strands) {
    if (strand.reference != reference) factor = kernels::rescaling(reference = strand.reference, top);
    cumulative.push_back(total += strand.weight * factor);
  }

  std::mt19937_64 random(seed);
  const double offset = std::uniform_real_distribution()(random);
  std::vector<std::int64_t> numbers(count);
  std::size_t strand = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const double point = (static_cast<double>(i) + offset) * (total / static_cast<double>(count));
    while (cumulative[strand] <= point && cumulative[strand] < total) ++strand;
    numbers[i] = strands[strand].chosen;
  }
  std::ranges::shuffle(numbers, random);
  return numbers;
}

std::vector<std::vector<double>> replay(const Source& source, kernels::Device& device, std::uint64_t seed,
                                        std::span<const std::int64_t> numbers, std::span<const std::int64_t> columns) {
  if (columns.empty()) return {};
  const std::int64_t count = std::ssize(numbers);
  const std::int64_t share = std::max(smallest_replay, count / device.threads());
  const std::int64_t piece = kernels::Device::padded(std::min({count, share, replay_values / source.columns + 1}));
  const auto workers = static_cast<int>(std::min<std::int64_t>((count + piece - 1) / piece, device.threads()));
  const kernels::Array<std::int64_t> listed(device, numbers);
  std::vector<std::vector<double>> draws(columns.size(), std::vector<double>(count));
  device.share(workers, [&](int worker) {
    kernels::Queue queue(device);
    const kernels::Array<double> log_weights(device, piece);
    const kernels::Array<double> values(device, piece * source.columns);
    for (std::int64_t first = worker * piece; first < count; first += workers * piece) {
      const std::int64_t size = std::min(piece, count - first);
      source.launch(queue, {.seed = seed,
                            .numbers = listed.data() + first,
                            .count = size,
                            .log_weights = log_weights.data(),
                            .values = values.data(),
                            .stride = piece,
                            .weighs = false});
      const std::vector<double> made = values.read();
      for (std::size_t i = 0; i < columns.size(); ++i) {
        std::copy_n(made.begin() + columns[i] * piece, size, draws[i].begin() + first);
      }
    }
  });
  return draws;
}

void set_quantiles(Summary& summary) {
  std::vector<double> values = summary.draws;
  std::erase_if(values, [](double value) { return std::isnan(value); });
  if (values.empty()) {
    summary.q05 = summary.q50 = summary.q95 = summary.sd == 0 ? summary.mean : not_a_number;
    return;
  }
  // The inverse of the empirical distribution function, so a quantile of integers is an integer.
  const auto place = [&](std::ptrdiff_t percent) { return values.begin() + (std::ssize(values) * percent - 1) / 100; };
  std::ranges::nth_element(values, place(50));
  summary.q50 = *place(50);
  std::nth_element(values.begin(), place(5), place(50));
  summary.q05 = *place(5);
  std::nth_element(place(50), place(95), values.end());
  summary.q95 = *place(95);
}

}  // namespace mote::inference
