// Sums over a population, and paths that go back through its generations.
#include "kernels/population/each.hpp"
#include "kernels/population/tasks.hpp"

namespace mote::kernels {
namespace {

template <class Weight, class Value>
MOTE_EVERYWHERE Moments moments_about(double centre, double unit, std::int64_t begin, std::int64_t end,
                                      std::int64_t pitch, const Weight& weight_at, const Value& value_at) {
  double low = centre;
  double high = centre;
  double w = 0;
  double wd = 0;
  double wdd = 0;
  MOTE_PRAGMA(omp simd reduction(min : low) reduction(max : high) reduction(+ : w, wd, wdd))
  for (std::int64_t i = begin; i < end; i += pitch) {
    const double value = value_at(i);
    const double given = weight_at(i);
    const double weight = std::isnan(value) ? 0 : given;
    const double x = weight > 0 ? value : centre;
    low = x < low ? x : low;
    high = x > high ? x : high;
    w += weight;
    const double d = x * unit - centre * unit;
    wd += weight * d;
    wdd += weight * d * d;
  }
  return {centre, low, high, w, wd, wdd, 0, 0, 0};
}

// One pass about the first value that counts will do, unless the values are huge or tiny, or that one has so little
// weight that it lies very many deviations from the mean. The heaviest never does.
template <class Weight, class Value>
MOTE_EVERYWHERE Moments moments_of(std::int64_t begin, std::int64_t end, std::int64_t pitch, const Weight& weight_at,
                                   const Value& value_at) {
  const auto outweighs = [&](std::int64_t i, double weight) {
    return weight_at(i) > weight && !std::isnan(value_at(i));
  };
  while (begin < end && !outweighs(begin, 0)) begin += pitch;
  if (begin >= end) return {};
  const Moments plain = moments_about(value_at(begin), 1, begin, end, pitch, weight_at, value_at);
  const double unit = unit_of(plain.low, plain.high);
  if (unit == 1 && plain.wd / plain.w * plain.wd <= 0.9999 * plain.wdd) return plain;
  std::int64_t heaviest = begin;
  for (std::int64_t i = begin; i < end; i += pitch) heaviest = outweighs(i, weight_at(heaviest)) ? i : heaviest;
  return moments_about(value_at(heaviest), unit, begin, end, pitch, weight_at, value_at);
}

MOTE_EVERYWHERE std::int32_t parent_of(std::int32_t code) { return code < 0 ? ~code : code; }

}  // namespace

MOTE_EVERYWHERE void perform(const Sum& task, std::int64_t item) {
  const std::int64_t strands = team_size == 1 ? 1 : task.strands;
  const std::int64_t begin = task.bounds[item / strands] + item % strands;
  const std::int64_t end = task.bounds[item / strands + 1];
  const double* values = task.values;
  const double* weights = task.weights;
  const std::int32_t* paths = task.paths;
  const auto one = [](std::int64_t) { return 1.0; };
  const auto own = [values](std::int64_t i) { return values[i]; };
  Moments& sums = task.sums[task.groups + item];
  if (weights != nullptr) {
    sums = moments_of(begin, end, strands, [weights](std::int64_t i) { return weights[i]; }, own);
  } else if (paths != nullptr) {
    sums = moments_of(begin, end, strands, one, [values, paths](std::int64_t i) { return values[paths[i]]; });
  } else {
    sums = moments_of(begin, end, strands, one, own);
  }
}

MOTE_EVERYWHERE void perform(const Join& task, std::int64_t item) {
  const Moments* strands = task.sums + task.groups + item * task.strands;
  Moments sums;
  for (std::int64_t i = member(); i < task.strands; i += team_size) sums = merged(sums, strands[i]);
  sums = across_team(sums, [](const Moments& a, const Moments& b) { return merged(a, b); });
  if (member() == 0) task.sums[item] = sums;
}

MOTE_EVERYWHERE void perform(const Pick& task, std::int64_t item) {
  const std::int64_t path = task.picks != nullptr ? task.picks[item] : item;
  task.into[item] = task.values[task.paths != nullptr ? task.paths[path] : path];
}

MOTE_EVERYWHERE void perform(const Ascend& task, std::int64_t item) {
  const std::int32_t place = task.places == nullptr ? static_cast<std::int32_t>(item) : task.places[item];
  task.parents[item] =
      task.shared != nullptr && task.shared[gathers_word] != 0 ? parent_of(task.ancestors[place]) : place;
}

MOTE_EVERYWHERE void perform(const Propose& task, std::int64_t item) {
  const auto within = static_cast<std::int64_t>(uniform(task.seed, 2 * item) * static_cast<double>(task.size));
  const auto place = static_cast<std::int32_t>(item);
  task.candidates[item] = place - place % static_cast<std::int32_t>(task.size) + static_cast<std::int32_t>(within);
}

// Whether a move is accepted cannot be predicted, so it picks an index instead of a branch.
MOTE_EVERYWHERE void perform(const Accept& task, std::int64_t item) {
  const double current = task.log_densities[item];
  const double gain = task.candidate_log_densities[item] - current;
  const bool comparable = current > -unbounded && task.signatures[item] == task.candidate_signatures[item];
  const int accepted = static_cast<int>(comparable) &
                       static_cast<int>(uniform(task.seed, 2 * item + 1) < weight_of(gain > 0 ? 0 : gain));
  const std::array places{task.places[item], task.candidates[item]};
  task.moves[item] += accepted & static_cast<int>(task.ancestors[places[0]] != task.ancestors[places[1]]);
  task.places[item] = places[accepted];
  for (std::int64_t at = item; at < task.rows * task.stride; at += task.stride)
    task.values[at] = std::array{task.values[at], task.candidate_values[at]}[accepted];
}

MOTE_TASK(Sum);
MOTE_TASK(Join);
MOTE_TASK(Pick);
MOTE_TASK(Ascend);
MOTE_TASK(Propose);
MOTE_TASK(Accept);

}  // namespace mote::kernels
